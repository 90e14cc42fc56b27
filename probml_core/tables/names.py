"""What a name suggests. Each pattern is for a whole name, in lower-case words."""

import re

from probml_core.tables.column import Column, plain_name
from probml_core.tables.formats.merged import JOINT

ID = r"(.* )?(id|uid|uuid|mrn|identifier|index)|id .*|unnamed: 0|row|no\.?|nr\.?|#"
SUBJECT = r"(patient|subject|participant|person|household|respondent|case|record)( ?(id|no\.?|number|code))?"
_NUMBER = r"(number|num|no\.?|nr\.?|code|key|ref|reference|id|#)"
_REGISTER = (
    r"hospital|nhs|mrn|chart|file|study|trial|screening|enrol\w*|regist\w*|admission|lab|order|item|sample|specimen"
)
_REGISTER += r"|accession|serial|pt|pat|u?subj|resp"
RECORD_NUMBER = rf"{SUBJECT}|({_REGISTER}) ?{_NUMBER}|item|sample|specimen|accession|serial|seqn"
NUMBERED = rf"{RECORD_NUMBER}|(.* )?{_NUMBER}"
ROW_OF_RECORD = r"(.* )?(instrument|instance|event name)"
_INDIVIDUAL = r"patient|subject|participant|person|individual|respondent|donor|client|customer|student|pupil"
_INDIVIDUAL += r"|employee|member|claimant|speaker"
PLAINLY_WHOSE_ROW = rf"patient|participant|mrn|(.* )?({_INDIVIDUAL}) ?(id|identifier|hash)|u?subj ?id"
WHOSE_ROW = rf"{PLAINLY_WHOSE_ROW}|{SUBJECT}|(.* )?({_INDIVIDUAL}) ?({_NUMBER}|name)|[pe]id|pt|u?subj"
WHOSE_ROW += rf"|(mrn|nhs|chart|medical record|pt|pat|u?subj|animal|mouse|family|child) ?{_NUMBER}"
TIME = r"(.* )?(time|time ?stamp|date ?time|ts)( .*)?"
TEXT = r"(.* )?(text|sentence|snippet|note|comment|review|description|report|remark|message|tweet|word|phrase)s?( .*)?"
EMBEDDING_PLACE = r"((.* )?(e|emb\w*?|vec\w*?|dim\w*?|latent) ?)?\d+"
PERSONAL = r"(.* )?((sur|user|file)?name|address|street|e ?mail|phone|url|link|path)( \d)?"
BIRTH = r"(.* )?(birth\w*|born|dob)( .*)?"
_GROUP = r"(group|district|state|ward|county|region|precinct|constituency|school|batch|bag)"
GROUP = rf"(.* )?{_GROUP}( .*)?"
GROUP_NUMBER = rf"{_GROUP}( ?{_NUMBER})?|(.* )?(id|code|fips)"

_RATER = r"(rater|reader|radiologist|pathologist|annotator|judge|reviewer|expert|observer|vote|dr\.?)"
ANSWER = r"(.* )?(answer|label|vote|rating|verdict|call|response|decision|diagnosis|choice|class|score|read|grade)"
RATER = rf"{_RATER}(\d+| \w+)"
RATERS_ANSWER = rf"{RATER}( /)? {ANSWER}|{ANSWER} {RATER}|r ?\d\d?"
WHO_ANSWERED = rf"(\w+:| )?({_RATER}|worker|doctor|labell?er|coder|grader|user)( ?(id|name|code|email))?"
WHO_ANSWERED += r"|(created|completed) by|session id"
GOLD = r"gold(en)?([ :].*)?"
TRUTH = r"truth|ground truth|true (class|label|diagnosis|outcome)|gold standard|target|label|class|outcome"
TRUTH += r"|(final )?(diagnosis|biopsy|histology|pathology)( result)?"
VOTES = r"((n|num|number of|positive|negative|total|yes|no) )?(votes|raters|readers|ratings)( \w+)?"

PROBABILITY = r"(.* )?(prob|probability|risk|likelihood|soft label)( .*)?|p"
SHARE = r"(.* )?(share|proportion|fraction|rate|prevalence|percent|percentage|pct|%|\(%\))( .*)?"
COUNT = r"(.* )?(positives?|yes|cases|count|\w*votes)( .*)?"
TOTAL = r"(.* )?(total\w*|valid(votes)?|raters|readers)( .*)?|n|votes|(votes|ballots) cast|n votes|num votes"
_OF_ALL = r"total\w*|grand|all|overall|valid(votes)?|votes?|cast|ballots?|raters|readers|count|n|num|number|of|people"
_ON_ROLL = r"electorate|electors|registered|eligible|voters|population|on|roll"
# Unlike "rep_total", these name no party beside the word for a total.
WORDS_OF_A_TOTAL = rf"(({_OF_ALL}|{_ON_ROLL}|\d{{4}})( |$))+"
ELECTORATE = r"(.* )?(electorate|electors|registered|eligible|population|roll)( .*)?"
PARTY = r"(.* )?(party|candidate|choice|list|option)( .*)?"
_NO_VOTES = (
    r"total\w*|(in)?valid|registered|electorate|electors|eligible|voters|turnout|population|roll|year|cast|ballots"
)
_NO_VOTES += r"|rejected|spoil(t|ed)|blanks?|void|majority|margin|swing|seats|abstentions?|(over|under) ?votes?"
NOT_A_PARTY = rf"(?!.*\bparty\b.*(?<!total)$)(.* )?({_NO_VOTES})( .*)?"


def is_named(column: Column, pattern: str) -> bool:
    """Whether a column's name fits a pattern. Under a header of two rows, the lower name is enough."""
    return any(fits(name, pattern) for name in {column.name, column.name.rpartition(JOINT)[2]})


def fits(name: str, pattern: str) -> bool:
    return bool(re.fullmatch(pattern, plain_name(re.sub(r"(?<=[a-z])(?=[A-Z])|-|(?<=\w)\.(?=\w)", " ", name))))


def is_total(name: str) -> bool:
    """Whether a name says that its column is the total of all, and not one party's."""
    lower = name.rpartition(JOINT)[2]
    return fits(lower, TOTAL) and fits(lower, WORDS_OF_A_TOTAL)


def is_no_party(name: str) -> bool:
    """Whether a name is that of a total, an electorate, spoilt ballots or the like. One party's total is a party."""
    rest = re.sub(r"(?i)total\w*?(?=\b|_)", " ", name.rpartition(JOINT)[2])
    return is_total(name) or fits(rest, NOT_A_PARTY)
