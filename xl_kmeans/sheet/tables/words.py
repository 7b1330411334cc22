"""The words that say what a cell, row or column is: English and Chinese, and some German and French."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import cast


class _LazyPattern:
    """Compiled on first use: a run needs few of these, and compiling them all would slow every command."""

    def __init__(self, source: str) -> None:
        self.pattern = source

    def __getattr__(self, name: str) -> object:
        return vars(self).setdefault(name, getattr(re.compile(self.pattern), name))


pattern = cast(Callable[[str], re.Pattern[str]], _LazyPattern)

_MISSING = (
    "- -- --- — —— – / . ? na n/a n.a. #na <na> nan null none missing absent abs ex exc excused exempt sick "
    "ill incomplete 缺考 缓考 免考 免修 缺 缺席 缺交 未交 请假 病假 无 空 "
    "krank fehlt entschuldigt abs. absente"
)
MISSING = frozenset(_MISSING.split())
EXCUSED = (
    "ex|exc|excused|waived|exempt(?:ed|ée?)?|dispens(?:ée?|a[dt][oa]|asi)?|exent[oa]|isent[oa]"
    "|esente|esonerat[oa]|vrijstelling|vrijgesteld|zwolnion[ya]|освобожд[её]на?"
    "|entschuldigt|befreit|disp|muaf|осв|miễn|dibebaskan|免修|免考|免|免除|公欠|면제|공결"
)
RATINGS = frozenset({"good", "poor", "excellent", "above average", "below average", "high", "low", "faible"})
TRUTHS = {"true": 1.0, "false": 0.0}
UNIT = pattern(
    r"(?i)[(\[（].*|[%$€£¥°].?|(?:[kcmµ]?[mgl]|k?wh?|m?s|h|in|ft|lbs?|oz|mol)[23²³]?(?:/\w+)?|usd|eur|gbp|cny"
    r"|sec|mins?|(?:hour|hr|day|month|year|yr|point|pt|mark)s?|pcs|jahre|ans|punkte|万?元|[分岁歳次回天个件米人]|[公千]?[斤克]|厘米"
)
UNITS_ROW = pattern(r"(?:units?|einheit|unités?|单位)?")

# Rows, by their label.

_STATISTIC = (
    r"(?:sub-?)?totals?|averages?|avg|(?<= )mean|mean(?= )|median|std?\.? ?dev|standard deviation|variance"
    r"|maximum|minimum|highest|lowest|pass rate|number of students"
    r"|std deviation|top score|summe|gesamt(?:summe|ergebnis)?|mittelwert|(?:klassen)?(?:durch)?schnitt|ø"
    r"|standardabweichung|total général|moyenne(?: générale| de(?: la)? classe)?|médiane|écart.type"
)
_STATISTIC_ZH = (
    "[合总小共]计|总[分和]|求和|汇总|平均[分值数]?|均[分值]|最[高低]分?|最[大小]值|中位数|标准差|方差"
    "|(?:及格|优秀)率|人数"
)
_FULL_MARKS = (
    r"points? possible|possible(?: points| marks)?|out of|(?:full|total) (?:marks?|score|points) possible"
    r"|full (?:marks?|score|points)|(?:marks|points) available"
    r"|max(?:imum|\.)? ?(?:points|pts|marks?|possible)|满分值?|分值"
    r"|total possible|(?:max(?:imum)? )?possible score|perfect score|bar[èe]me|noté sur"
    r"|(?:max\.?|maximale?|höchst|erreichbare|mögliche) ?punkt(?:e|zahl)"
)
_WEIGHTS = (
    r"weights?|weight(?:ing|age)|权重|占比|比例|gewicht(?:ung)?|coeff?(?:icient)?s?|pond[eé]ra\w+n|peso"
)
_ABOUT_TESTS = rf"{_WEIGHTS}|due date"
_ALSO_NAMES = r"max|min|mean|sum|mode|somme|sd|std|count"  # Max and Min are people too, and SD is a state

_OF_ALL = r"(?:(?:grand|class|overall|column|group|course) )?"
_OF_ALL_ZH = "(?:班级?|全班|年级|各科)?"

# A label that starts so, or holds one of these words, may be that of a row of totals.
SUMMARY_START = (
    rf"{_OF_ALL}(?:{_STATISTIC}|{_FULL_MARKS}|{_ABOUT_TESTS}|{_ALSO_NAMES})\b"
    rf"|{_OF_ALL_ZH}(?:{_STATISTIC_ZH})"
)
SUMMARY_WORDS = ("total", "average", "合计", "小计", "总计", "汇总", "平均")
SUMMARY_ROW = pattern(
    rf"{_OF_ALL}(?:{_STATISTIC}|{_ABOUT_TESTS})(?: (?:scores?|marks?|points|grade))?"
    rf"|{_OF_ALL_ZH}(?:{_STATISTIC_ZH})(?:成绩)?"
)
NAME_OR_SUMMARY_ROW = pattern(rf"(?:{_ALSO_NAMES})(?: score)?")
SUM_ROW = pattern(r"total|^sum|^somme|gesamt|[合总小共]计|汇总|总分")
FULL_MARKS_ROW = pattern(_FULL_MARKS)
PERHAPS_FULL_MARKS_ROW = pattern(r"max(?:imum)?(?: score)?")
MAXIMUM_STEM = pattern(r"\b(?:m[aá]x|maks|макс)|höchst|満点|配点|滿分|만점|배점")
UNSPACED_NAME = pattern(r"(?!最|总|總|满|滿|満|配|平均)[\u4e00-\u9fff가-힣]{3}")
WEIGHTS_ROW = pattern(rf"(?:{_WEIGHTS})(?: %)?")
TEST_STUDENT = pattern(r"(?i)student, test|test ?student|student, demo|.*_previewuser|学生, ?测试|测试学生")
# A word of its own or the start of a long compound: Testa, Demond and Prova are people's names.
TEST_WORD = pattern(
    r"\b(?:test(?:e|ar)?|demo|prueba|d[ei] prova)\b|\btest(?:ow|\w{7})|\bтестов|テスト|테스트|测试|測試"
)
NOTE = pattern(
    r"^(?:[*#※(©_]|(?:notes?|source|remarks?|generated|exported|printed|prepared|updated|end of|page \d+)\b)"
    r"|^(?:注|备注|说明)|[:：。]|签[名字]|制表|(?:\S+\s+){7}\S"
)

# Columns. These are searched for in a heading as `heading_words` gives it.

_WHO = (
    "student|pupil|candidate|customer|cust|client|user|member|employee|emp|staff|person|patient|account|order"
    "|invoice|product|item|record|row|case|serial|roll|seat|reg|registration|matric|matriculation|index|store"
    "|card|ticket|transaction|subject|sample|respondent|s|sr|sl|phone|mobile|class|section|group|team|id"
    "|adm|admission|enroll?ment|exam|lfd|kunden|kd|schüler|artikel|personal"
)
THING = pattern("store|shop|outlet|site|dept|department|room|product|item|account")  # perhaps by number
SETTINGS = pattern(r"(?i)^(?:settings?|options?|parameters?|property|key|field|设置|参数|选项)$")
NAME = pattern(
    r"^(?:(?:first|last|full|given|family|student|customer|client|company|employee) ?)?name$"
    r"|^(?:surname|vorname|nachname|student|pupil|customer|client|candidate|company|学生|客户)$|姓名|名字|名称"
    r"|^(?:schüler(?:in)?|kunde|(?:pré)?nom|nom prénom|élève|étudiant)$"
)
NUMBER = pattern(  # but not a pivot table's `Count of ID`
    rf"(?:^|(?<! of| de| di)(?<!von|van) )(?:id|ids|sid|uid|uuid|guid|identifier|sku|isbn|ssn)$"
    rf"|^id(?: |$)|^(?:{_WHO})id$"
    rf"|^(?:(?:{_WHO}) ?)?(?:no|nr|num|number|nummer|#)$|^(?:{_WHO}) (?:code|key)$|matrikel"
    r"|^(?:serial|roll|row|index|idx|sn|s n|seq|username|user name|login|unnamed \d+|obs|ean|upc|barcode)$"
    r"|nummer$|^(?:numéro|identifiant|matricule)(?: |$)|^code client$"
    r"|(?<![信挂])号码?$|编码$|^身份证|id$(?<=[^\0-\u052f]id)"
)
OWN_NUMBER = pattern(r"id|student|customer|学号|考号|工号")  # says more than a row number does
ALSO_A_MEASURE = pattern(r"^(?:no|num|number|index)$")  # nitric oxide, or a price index
PERHAPS_NUMBER = pattern(r"(?:^| )(?:no|nr|num|number|#|code|key|ref|reference|account|acct|card)$|代码$")
TELEPHONE = pattern(r"(?:^| )(?:phone|mobile|telefon|téléphone)$|手机$")
MEASURE = pattern(r"^(?:[xyzt]|age|years?|count|年龄|年份)$")  # may count up, and still be no row number
AMOUNT = pattern(
    r"income|total|salary|revenue|sales|spen[dt]|paid|price|cost|amount|balance|value|\bcount\b|orders"
    r"|savings|mileage|footfall|population|\b(?:age|score|points|steps|visits|size)\b|收入|工资|[额价费]"
)
CATEGORY = pattern(
    r"^(?:sections?|class|group|team|room|segment|cluster|label|region|channel"
    r"|\w+ (?:code|type|label|cluster|segment)|(?:segment|cluster|group) (?:19|20)\d\d"
    r"|zip|postal|(?:zip|post|postal|pin) ?code|branch|tel|telephone|fax"
    r"|(?:lab|tutor|year) (?:section|group)|\w+ zip|plz|postleitzahl|code postal|klasse|classe|gruppe|groupe"
    r"|邮政编码|行政班|教学班|座位|班级?|班别|年级"
    r"|组别?|小组|分组|考场|邮编|(?:联系)?电话)$"
)
RESPONSE_DETAIL = pattern(r"status|progress|duration|finished|location l\w+")  # of a Qualtrics export
DATE = pattern(
    r"(?:^| )(?:dates?|dt|dob|birthday|birthdate|datetime|timestamp)(?: |$)|datum\b|日期|生日|出生年月"
)
PERHAPS_DATE = pattern(
    r"(?:^| )(?:created|updated|modified|joined|hired|submitted|enrolled|registered|born)(?: at| on)?$"
)
TIME = pattern(
    r"(?:^| )(?:time|day|since)$|时间$|日$|date$|^(?:month|week|due|sign(?:ed)? ?up|zeitstempel|horodateur)$"
    r"|^(?:last|first) (?:purchase|order|visit|login|seen|contact|active)$"
)
NOT_A_DATE = pattern(r" to date$|^days | per day$")

# When grading.

NOT_A_SCORE = pattern(
    r"^(?:age|sex|gender|cohort|absences|credits|seat|grade level|max|min|highest|lowest"
    r"|median|sd|std dev|年龄|性别|学分|缺勤次数|class period"
    r"|(?:days )?absent|tardies|late days"
    r"|attempts?|credit hours|birth year|year of birth|alter|âge|jahrgang|fehltage)$"
    r"|(?:^| )(?:time|date|timestamp|lateness|duration|time taken)$"
    r"|^last downloaded|^zuletzt|时间$|日期$|用时$"
)
TOPIC = pattern("number|index|time|position|place")  # may be a subject, whatever else it suggests
OTHER_MEASURE = pattern(r"(?i)(?<!\d )\b(?:min(?:s|ut\w+)?|hours|cm|kg|iq)\b|attend|absen|[出考]勤")
EXTRA_CREDIT = pattern(r"\b(?:extra credit|bonus\w*|zusatzpunkte)\b|加分")
PERIOD = pattern(r"^(?:year|semester|term|period|学年|学期)$")
RANK = pattern(
    r"(?:^| )(?:rank|ranking|percentile|rang)(?: |$)|^(?:class )?(?:position|place|pos)(?: in class)?$"
    r"|^(?:platz|classement)$"
    r"|排名|名次|位次|[班年校级区总][排次名]$"
)
TOTAL = pattern(
    r"^(?:(?:grand|course|overall|weighted|final|running|kurs) )*"
    r"(?:total|sum|average|avg|mean|overall|gpa|gesamt|summe|percent(?:age)?|pct|curved|%)"
    r"(?: (?:scores?|marks?|points|pts|grade|percent|percentage|%))?$"
    r"|^(?:calculated|adjusted) final grade|^(?:course|weighted) (?:grade|score|mark)$|^unposted |subtotal"
    r"|^(?:gesamt(?:punkte|punktzahl|note)|endnote|(?:durch)?schnitt|mittelwert|somme|moyenne(?: g\w+)?)$"
    r"|^(?:加权)?(?:总分|总计|合计|小计|平均|均分|总评|总|综合|最终)(?:分|成绩|得分)?$|绩点"
)
COURSE_TOTAL = pattern(
    r"^(?:course|kurs|overall|weighted|calculated final|adjusted final|final grade)\b|endnote|gesamtnote"
    r"|总评|加权|最终|综合"
)
PLAIN_TOTAL = pattern(r"^(?:(?:grand|final) )?(?:total|percent|%)|^gesamt|^总")
PERHAPS_TOTAL = pattern(
    r"(?:^| )(?:totals?|sum|average|avg|mean|overall|gesamt)(?: |$)|(?:current|final) (?:points|score|grade)$"
    r"|总分|总评|总成绩|合计|小计|平均|均分"
)
EXAM = pattern(r"^final (?:points|score|grade)$")  # a total in Canvas, an exam elsewhere
FINAL_EXAM = pattern(r"final(?: exam)?")
AS_PERCENTAGE = pattern(r"(?i)(?:^|[ (（])(?:percent(?:age)?|pct|pourcentage|prozent(?:satz)?|%)[)）]?$")
MAXIMUM = pattern(
    r"(?:^| )(?:max(?:imum)?(?: (?:points|pts|marks?|score))?|points possible|possible|out of|full marks"
    r"|denominator)$|满分$"
)
WORK = pattern(r"quiz|test|exam|final|midterm|hw|homework|\blab|essay|report|maths?\b|作业|期[中末]|数学")
SCORE = pattern(rf"{WORK.pattern}|score|mark|point|\d|成绩|分")

# Full marks in a heading as it was written. Those of the second pattern count only if the scores fit them.
_AMOUNT = r"(\d+(?:[.,]\d+)?)"
STATED_MARKS = pattern(
    rf"(?i)(?:total pts|max ?points|\bmax(?:imum|\.)?|\bout of|\bsur|满分)[:= ]*(?:up to )?{_AMOUNT}"
    r"(?![\d.,]* ?(?:%|percent))",
)
HINTED_MARKS = pattern(
    rf"(?i)[(\[]/? ?{_AMOUNT} ?(?:pts?\.?|points?|marks?|punkte|p(?:kt)?\.?|分)?[)\]]\s*$"
    rf"|(?<!\d)/ ?{_AMOUNT}\s*$",
)
STATED_WEIGHT = pattern(rf"{_AMOUNT} ?%|(?<!\w)%{_AMOUNT}|^(0[.,]\d+) *$")
COEFFICIENT = pattern(rf"(?i)(?:\b(?:coeff?\w*|{_WEIGHTS})[.:]? ?|(?<=\w )\(?[x×]){_AMOUNT}\)?(?=\s*$| ?/)")
BRACKETED_AMOUNT = pattern(rf"[(\[](?:0 ?[-–])?[^\d()\[\]%]*{_AMOUNT}[^\d()\[\]%]*[)\]]\s*$")
# With no brackets, only a round amount or a share: `Math 101` is a course.
LAST_AMOUNT = pattern(
    r"(?<=[^\W\d])(?:[.,:]| [-–])? ?[ *×]([1-9][05]|0[.,]\d+|\d{2,3}(?= ?[^\W\d])) ?[^\W\d]{0,10}\.?\s*$"
)
SERIAL = pattern(
    r"(?i)week|term|semester|unit|part|chapter|module|day|year|attempt|\bmin(?:s|ut\w+)?\b|[周章期次]|分钟"
)
ONE_AMOUNT = pattern(rf"\D*{_AMOUNT}\D*")
ASIDE = pattern(r"\(\D+\)")
BRIGHTSPACE_WEIGHT = pattern(r"Weight:(\d+(?:\.\d+)?)(?=.*>)")
FRACTION = pattern(rf"{_AMOUNT}(?: ?/ ?| (?!to )(?:out )?[^\W\d]{{2,3}} ){_AMOUNT}")

_BRACKETS = pattern(r"\([^()]*\)|\[[^\[\]]*\]|<[^<>]*>|\|\d+$|/ ?[\d.,]+$")
_CAMEL_HUMP = pattern(r"(?<=[a-z])(?=[A-Z])")
_GAP_IN_CHINESE = pattern(r"(?<=[\u4e00-\u9fff]) (?=[\u4e00-\u9fff](?: |$))")
_WIDE = pattern("[！-～٠-٩۰-۹०-९০-৯๐-๙٫٬٪\u3000\u00a0\u2009\u202f\u2212￥’\u200b\u200e\u200f\ufeff]")
_NARROW = {"٫": ".", "٬": ",", "٪": "%", "\u2212": "-", "￥": "¥", "’": "'"} | dict.fromkeys(
    "\u200b\u200e\u200f\ufeff", ""
)
_FULL_WIDTH_SHIFT = ord("！") - ord("!")


def narrow(text: str) -> str:
    """With wide characters, other digits and odd spaces made ASCII. (NFKC would make 10² into 102.)"""
    is_narrow = text.isascii() or (len(text.encode("latin-1", "ignore")) == len(text) and "\xa0" not in text)
    return text if is_narrow else _WIDE.sub(_narrow_character, text)


def _narrow_character(match: re.Match[str]) -> str:
    character = match[0]
    if "！" <= character <= "～":
        return chr(ord(character) - _FULL_WIDTH_SHIFT)
    return str(int(character)) if character.isdecimal() else _NARROW.get(character, " ")


@lru_cache(maxsize=1024)
def heading_words(heading: str) -> str:
    """`CustomerID (new)` as `customer id`, and `总 分：` as `总分`."""
    text = narrow(heading[:200])
    text = "numéro " + text[2:] if text.startswith(("N°", "n°", "Nº")) else text
    text = _CAMEL_HUMP.sub(" ", _BRACKETS.sub(" ", text).strip() or text)
    text = " ".join(re.findall(r"[^\W_]+|[#%]", text.lower()))
    return text if text.isascii() else _GAP_IN_CHINESE.sub("", text)
