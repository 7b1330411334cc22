"""What each template holds. All the people in them are generated."""

import random
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import NamedTuple

from xl_kmeans.sheet.cells.cell_values import Rows


class Setting(NamedTuple):
    """Its cell starts blank, since a value there counts as the user's choice and so silences questions."""

    label: str
    name: str
    help: str


class ColumnLook(NamedTuple):
    width: float
    number_format: str = "General"
    align: str = "right"


@dataclass(frozen=True)
class Template:
    job: str
    title: str
    data_sheet: str
    settings_sheet: str
    rows: Rows  # the header first
    columns: tuple[ColumnLook, ...]  # of the data, then of the results
    instructions: tuple[str, str, str]
    disclaimer: str
    settings_header: tuple[str, str, str, str]
    arguments: tuple[Setting, ...]  # in the order that the functions take them
    options: tuple[Setting, ...]
    spare_help: str
    summary_heading: str
    chart_titles: tuple[str, ...]  # the chart's, its axes', then its series'
    chart_sheet: str = "Chart data"


def _normal(generator: random.Random, mean: float, deviation: float) -> float:
    """From `random()` alone, the only stream that Python keeps the same in every version."""
    return NormalDist(mean, deviation).inv_cdf(generator.random())


def _class(header: list[str], student: str) -> Rows:
    generator = random.Random(7)
    rows: Rows = [list(header)]
    abilities = [NormalDist(75, 11).inv_cdf(rank / 61) for rank in range(1, 61)]
    for number, ability in enumerate(sorted(abilities, key=lambda _: generator.random()), 1):
        scores = [min(100, round(_normal(generator, ability + lift, 4))) for lift in (1, 3, 2, -3)]
        rows.append([number, student.format(number), f"2026{number + 1000:05}", *scores])
    return rows


def _customers() -> Rows:
    generator = random.Random(11)
    # The mean income, spending and age of each kind of customer.
    kinds = [(32_000, 900, 58), (36_000, 3_400, 26), (86_000, 1_500, 52), (92_000, 5_200, 36)]
    rows: Rows = [["Customer ID", "Income", "Spending", "Age"]]
    for number in range(1, 201):
        income, spending, age = kinds[int(generator.random() * len(kinds))]
        rows.append(
            [
                f"C{number:04}",
                round(_normal(generator, income, 8_000), -2),
                max(50, round(_normal(generator, spending, 400), -1)),
                max(18, round(_normal(generator, age, 5))),
            ]
        )
    return rows


_TEXT = ColumnLook(13, align="left")
_SCORE_COLUMNS = (
    ColumnLook(6),
    _TEXT,
    ColumnLook(13, "@", "left"),
    ColumnLook(18),
    ColumnLook(12),
    ColumnLook(13),
    ColumnLook(10),
)
_GRADE_COLUMNS = (
    ColumnLook(10, "0.00"),
    ColumnLook(8, "0.0"),
    ColumnLook(12, align="center"),
    ColumnLook(90, align="left"),
)

GRADEBOOK = Template(
    job="grade",
    title="Gradebook",
    data_sheet="Scores",
    settings_sheet="Settings",
    rows=_class(
        ["No.", "Name", "Student ID", "Final presentation", "Group chat", "Peer review", "Report"],
        "Student {:02}",
    ),
    columns=_SCORE_COLUMNS + _GRADE_COLUMNS,
    instructions=(
        "1. On the Scores sheet, clear columns A to G and paste your class. Insert any more before G.",
        "2. Set the yellow cells below. With the add-in, the grades beside the scores follow at once.",
        "3. For a report, press Grade on the Scores sheet. "
        "Without the add-in: save, and run xl-kmeans grade on this file.",
    ),
    disclaimer="The 60 students are generated. They are not real people.",
    settings_header=("Setting", "Option", "Value", "What it does"),
    arguments=(
        Setting(
            "Weights",
            "weights",
            "Such as 40, 20, 10, 30 or HW*:30, Exam*:70. Blank: as stated, else equal.",
        ),
        Setting("Full marks", "full_marks", "One number, or one for each score. Blank: as stated, else 100."),
        Setting("Anchors", "anchors", "The grade at each band's centre. Blank: 95, 85, 75, 65, 55."),
    ),
    options=(
        Setting("Scale", "scale", "plus_minus, gpa, uk, german, or A:90, B:75, F:0. Blank: letters."),
        Setting("Out of", "out_of", "The units of the grades, such as 20. Blank: 100."),
        Setting(
            "Pass mark",
            "pass_mark",
            "The lowest passing grade. Blank: the scale's own, 60 for letters.",
        ),
        Setting("Class mean", "mean", "The mean grade that the class must have. Blank: any."),
        Setting("Largest rise", "max_rise", "The most that a grade may be above its average. Blank: any."),
        Setting(
            "Drop lowest",
            "drop_lowest",
            "How many of each student's scores to drop, such as 1 or HW*:2.",
        ),
        Setting("Method", "method", "Blank: fair, which never ranks a lower average higher; classic may."),
        Setting("Floor", "floor", "Blank: under fair, no grade is below the student's average."),
        Setting(
            "Missing scores",
            "missing",
            "zero, mean, skip or error. Blank: skip, but asks if most lack a score.",
        ),
    ),
    spare_help="Any other option and its value.",
    summary_heading="Summary",
    chart_titles=("From average to grade", "Average", "Grade", "Students"),
)

GRADEBOOK_ZH = replace(
    GRADEBOOK,
    title="成绩册",
    data_sheet="成绩",
    settings_sheet="设置",
    rows=_class(["序号", "姓名", "学号", "期末展示", "小组讨论", "同伴互评", "课程报告"], "学生{:02}"),
    columns=(*_SCORE_COLUMNS[:3], *[ColumnLook(11)] * 4, *_GRADE_COLUMNS[:3], ColumnLook(58, align="left")),
    instructions=(
        "1. 在“成绩”表中清空 A 至 G 列，粘贴本班数据，第 1 行为表头，人数不限；列数不够时，先在 G 列前插入。",
        "2. 修改下方的黄色单元格。安装加载项后，成绩右侧的平均分、总评和等级随即更新。",
        "3. 如需报告，在“成绩”表中单击 K-Means 选项卡上的“评定成绩”；"
        "未安装加载项时，保存后对本文件运行 xl-kmeans grade。",
    ),
    disclaimer="表中 60 名学生均由程序生成，并非真实数据。",
    settings_header=("设置项", "选项名", "取值", "说明"),
    arguments=(
        Setting("权重", "weights", "如 40, 20, 10, 30 或 作业*:30, 考试*:70；留空则按表中所列，否则相等。"),
        Setting("满分", "full_marks", "填一个数，或每列各填一个；留空则按表中所列，否则为 100。"),
        Setting("基准分", "anchors", "各等级的聚类中心所得的总评；留空则为 95, 85, 75, 65, 55。"),
    ),
    options=(
        Setting(
            "等级制", "scale", "letters、gpa，或分数线，如 优:90, 良:75, 差:0；留空则中文表格用 chinese。"
        ),
        Setting("总评满分", "out_of", "总评采用几分制，如 20；留空则为 100。"),
        Setting("及格线", "pass_mark", "及格所需的最低总评；留空则按等级制，chinese 为 60。"),
        Setting("目标均值", "mean", "全班总评须达到的均值；留空则不限。"),
        Setting("加分上限", "max_rise", "总评最多可比本人平均分高多少；留空则不限。"),
        Setting("去掉最低分", "drop_lowest", "每人去掉几个最低分，如 1 或 作业*:2。"),
        Setting("方法", "method", "留空则为 fair，保证平均分高的总评不会更低；classic 不保证。"),
        Setting("保底规则", "floor", "留空时，fair 保证总评不低于本人平均分。"),
        Setting("空缺成绩", "missing", "zero、mean、skip 或 error；留空则不予评定，多数人空缺时会询问。"),
    ),
    spare_help="可填写其他选项名及其取值。",
    summary_heading="汇总",
    chart_titles=("从平均分到总评", "平均分", "总评", "学生"),
    chart_sheet="图表数据",
)

SEGMENTATION = Template(
    job="cluster",
    title="Customer segmentation",
    data_sheet="Customers",
    settings_sheet="Settings",
    rows=_customers(),
    columns=(
        _TEXT,
        ColumnLook(11, "#,##0"),
        ColumnLook(11, "#,##0"),
        ColumnLook(8),
        ColumnLook(16),
        ColumnLook(11, "0.000"),
    ),
    instructions=(
        "1. On the Customers sheet, clear columns A to D and paste your table. Insert any more before D.",
        "2. Set the yellow cells below. With the add-in, the clusters beside the table follow at once.",
        "3. For a report, press Cluster on the Customers sheet. "
        "Without the add-in: save, and run xl-kmeans cluster on this file.",
    ),
    disclaimer="The 200 customers are generated. They are not real people.",
    settings_header=GRADEBOOK.settings_header,
    arguments=(
        Setting("Clusters", "k", "How many segments. Blank chooses from the data."),
        Setting("Scaling", "scaling", "none, zscore, minmax, robust or log. Blank: auto."),
    ),
    options=(
        Setting("Columns", "columns", "Headings to use; blank takes all. The chart needs B and C first."),
        Setting("Leave out", "exclude", "Headings of columns that are not to be used."),
        Setting("Segment names", "names", "One for each cluster, in the order of their numbers."),
        Setting("Outliers", "outliers", "separate gives outliers a cluster of their own."),
        Setting("Missing values", "missing", "Blank: a row is placed by the values that it has."),
    ),
    spare_help=GRADEBOOK.spare_help,
    summary_heading="Summary",
    chart_titles=(
        "Customers and segment centres",
        "Income (column B)",
        "Spending (column C)",
        "Customers",
        "Centres",
    ),
)

TEMPLATES = {"gradebook": GRADEBOOK, "gradebook_zh": GRADEBOOK_ZH, "segmentation": SEGMENTATION}
