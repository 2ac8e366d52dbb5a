"""What a heading says about the column under it."""

import re
from enum import Enum, auto
from functools import lru_cache

from grnopt.readers.times import UNIT_WORDS


class Role(Enum):
    TIME = auto()
    GENE = auto()
    VALUE = auto()
    SAMPLE = auto()
    SERIES = auto()
    REPLICATE = auto()
    KNOCKOUT = auto()
    INDEX = auto()
    ANNOTATION = auto()


_UNIT = "|".join(UNIT_WORDS)
_TAG = r"( ?(id|ids|name|names|no|nr|number|num|label))?"
SURE_TIME = re.compile(
    r"((sampl(e|ing)|elapsed|collection|harvest|incubation|treatment|exposure|circadian|zeitgeber) )?"
    r"(times?|time ?points?|zeit(punkt)?|temps|tiempo|tempo|时间|時間|время)( \D*)?"
    rf"|(t|time|tp|age) (in )?({_UNIT})|hours?|days?|minutes?|seconds|weeks?|[hd]p[ift]"
    r"|(hours?|hrs?|h|days?|minutes?|mins?|weeks?) (post|after|since|of|in|from)\b.*"
)
SURE_GENE = re.compile(
    r"(official |hgnc |mgi |external |associated )?(genes?|gen|gène|symbols?)( ?(short )?(names?|symbols?))?"
)
CYCLES = re.compile(r"(mean |d|dd|delta |δ)?c[tqp]( (mean|value))?")
_PATTERNS = {
    Role.TIME: rf"{SURE_TIME.pattern}|t|tp|zt|age|h|hrs?|mins?|sec",
    Role.GENE: rf"{SURE_GENE.pattern}|(ensembl|entrez|ncbi|refseq|uniprot|affy|affymetrix)( ?\D*)"
    r"|(gene|probe ?(set)?|y?orf|locus( tag)?|feature|target|transcript|tracking|protein|mi ?rna|clone"
    rf"|systematic|agi|reporter|detector|assay)s?{_TAG}"
    r"|id|id ref|uid|uniqid|name|identifier|variable|accession",
    Role.VALUE: r"((log ?(2|10)?|mean|raw|rel|relative|norm|normali[sz]ed|gene) ?)*(values?|expression|expr"
    r"|levels?|counts?|reads|abundance|intensity|signal|measurement|tpm|[fr]pkm|cpm|fold ?change|fc|ratio|rq)"
    rf"( (value|level))?|{CYCLES.pattern}",
    Role.SAMPLE: rf"(samples?|library|array|geo accession|title|label|barcode){_TAG}",
    Role.SERIES: r"(series|experiment|exp|condition|cond|treatment|strain|genotype|genotype variation|group"
    r"|cell ?(line|type)|tissue|dose|agent|stimulus|medium|temperature|trajectory|course"
    rf"|time ?(series|course)){_TAG}",
    Role.REPLICATE: r"((bio(l|logical)?|tech(nical)?|b|t) ?)?(rep|repl|replicate|replica|repeat"
    rf"|replication)s?{_TAG}|(donor|subject|patient|individual|animal|mouse|batch|run|trial){_TAG}",
    Role.KNOCKOUT: r"(knock ?(out|down)|ko|mutant|deletion|deleted|perturbation|perturbed)( gene)?",
    Role.INDEX: rf"(index|idx|row|spot|gid|serial|order){_TAG}|no|nr|number|unnamed \d+|level \d",
    Role.ANNOTATION: r"((gene|transcript|effective|eff|exon) ?)?(length|start|end|stop|strand|width|biotype"
    r"|description|title|type)|chr|chrom|chromosome( .*)?|position|gc( content)?|[ge]weight|[ge]order|aid"
    r"|cluster|module|rank|notes?|comments?|annotation|function|well|plate|lane|date|efficiency|units?|sd"
    r"|sem?|std|stdev|(adj )?[pq] ?(val|value|adj)|fdr|log ?2? ?(fc|fold change)|base ?mean|ave ?expr"
    r"|total|sum|mean|average|median|variance",
}
_ROLES = [(kind, re.compile(pattern)) for kind, pattern in _PATTERNS.items()]
# "time series" names a series and "Unnamed: 0" an index, whatever else they would match.
_ROLES.sort(key=lambda entry: entry[0] not in (Role.SERIES, Role.INDEX))
SUMMARY = re.compile(
    r"(grand )?totals?:?|sum|mean|average|summe|gesamt|__\w+|N_(unmapped|multimapping|noFeature|ambiguous)",
    re.I,
)


def plain(heading: str) -> str:
    """The heading's words in lower case: "GeneID" and "gene_id" are both "gene id"."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", heading).casefold()))


@lru_cache(maxsize=4096)
def role(heading: str) -> Role | None:
    words = plain(heading[:100])
    # A unit in brackets, as in "expression (AU)", does not change the role.
    bare = plain(re.sub(r"[(\[]\D*[)\]]$", "", heading[:100]))
    for text in dict.fromkeys((words, bare)):
        for kind, pattern in _ROLES:
            if pattern.fullmatch(text):
                return kind
    return None


def says(pattern: re.Pattern[str], heading: str) -> bool:
    return pattern.fullmatch(plain(heading)) is not None
