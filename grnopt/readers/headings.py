"""The roles that a column can have, and what its heading says of its role."""

import re
from enum import StrEnum, auto
from functools import lru_cache

from grnopt.readers.times import UNIT_WORDS


class Role(StrEnum):
    GENE = auto()
    SYMBOL = auto()
    SAMPLE = auto()
    TIME = auto()
    SERIES = auto()
    REPLICATE = auto()
    BATCH = auto()
    KNOCKOUT = auto()
    INPUT = auto()
    VALUE = auto()
    SKIP = auto()


_UNIT = "|".join(UNIT_WORDS)
_TAG = r"( ?(id|ids|name|names|no|nr|number|num|label))?"
SURE_TIME = re.compile(
    r"((sampl(e|ing)|elapsed|collection|harvest|incubation|treatment|exposure|stimulation|infection"
    r"|induction|capture|circadian|zeitgeber) )?"
    r"(times?|time ?points?|duration|zeit(punkt)?|temps|tiempo|tempo|时间|時間|время)"
    r"(?! (unit|series|course))( (after|since|post) .*| \D*)?"
    rf"|(t|time|tp) (in )?({_UNIT})|hours?|days?|minutes?|seconds|weeks?"
    r"|(hours?|hrs?|h|days?|minutes?|mins?|weeks?) (post|after|since|of|in|from)\b.*"
)
SYMBOL = re.compile(
    r"(official |hgnc |mgi |external |associated |ilmn )?(genes?|gen|gène|symbols?)"
    r"( ?(short )?(names?|symbols?))?"
)
INDEX = re.compile(rf"(index|idx|spot|gid|serial|order|cycle){_TAG}|no|nr|number|unnamed \d+|level \d")
WELL = re.compile(r"well( (id|name|position|row|col))?|row|col|column")
CELL = re.compile(r"(cells?|(cell )?barcodes?)( ?(ids?|names?))?")
CYCLES = re.compile(r"\b(d|dd|δ|δδ)?[cс][tqpт]\b")
MEASURE = re.compile(
    r"\b((raw|norm\w*|log\w*|expected|est|num|read) )*(counts?|reads|tpm|[fr]pkm|cpm)\b"
    r"|\b(raw|normali[sz]ed|rlog|vst|(log ?2? ?)?(fc|fold change))\b"
)
CONTROL = re.compile(r"\b(ctrl|control|untreated|uninfected|unstim\w*|vehicle|mock|dmso|wt)\b")
MEAN = re.compile(r"\b(mean|avg|average|median)\b")
SPREAD = re.compile(
    r"\b(sd|sem?|std|st ?dev|(bead )?std ?err|err|error|var|variance|cv|ci|lower|upper|stat)\b"
)
TEST = re.compile(r"\b([pq] ?val(ue)?s?|p ?adj|adj p|fdr|conf (lo|hi)|detection|nbeads|lfc se|base mean)\b")
_PATTERNS = {
    Role.SERIES: r"(series|experiment|exp|((simulation|preequilibration) )?condition|cond|treatment|strain"
    r"|genotype( variation)?|group|cell ?(line|type)|tissue|agent|stimulus|medium|trajectory|course|lineage"
    r"|organ|organism part|ecotype|cultivar|virus|infection|stimulation|compound"
    rf"|branch|time ?(series|course)){_TAG}",
    Role.TIME: rf"{SURE_TIME.pattern}|t|tp|zt|h|hrs?|mins?|sec|[hd]p[ift]|age( \D*)?"
    r"|(?!pseudo)\D+ time( ?point)?",
    Role.INPUT: r"(\w+ )?(dose|dosage|conc|concentration)( \D*)?|\w+ ([pnuμm]m|[pnuμm]g (per )?m?l)"
    r"|temp(erature)?( [cfk])?|drug|inducer|ligand|light",
    Role.GENE: rf"{SYMBOL.pattern}|(ensembl|entrez|ncbi|refseq|uniprot|affy|affymetrix)( ?\D*)"
    r"|(gene|probe ?(set)?|y?orf|locus( tag)?|feature|target|transcript|tracking|protein|mi ?rna|clone"
    rf"|systematic|agi|reporter|detector|assay|observable)s?{_TAG}"
    r"|id|id ref|uid|uniqid|name|identifier|variable|accession",
    Role.VALUE: r"((r?log ?(2|10)?|vst|mean|raw|rel|relative|norm|normali[sz]ed|gene|est|expected|num|read"
    r"|delta) ?)*(values?|expression|expr|levels?|counts?|reads|abundance|intensity|signal|measurement|tpm"
    rf"|[fr]pkm|cpm|fold ?change|fc|ratio|rq|quantity|{CYCLES.pattern})( (value|level|mean))?",
    Role.SAMPLE: rf"(samples?|lib|library|array|geo accession|title|label){_TAG}|{CELL.pattern}|orig ident",
    Role.BATCH: rf"(\w+ )?batch{_TAG}",
    Role.REPLICATE: r"((bio(l|logical)?|tech(nical)?|b|t) ?)?(rep|repl|replicate|replica|repeat"
    rf"|replication)s?{_TAG}|(donor|subject|patient|individual|animal|mouse|run|trial){_TAG}|{WELL.pattern}",
    Role.KNOCKOUT: r"(knock ?(out|down)|ko|mutant|deletion|deleted|perturbation|perturbed)( gene)?",
    Role.SKIP: rf"{INDEX.pattern}|((gene|transcript|effective|eff|exon) ?)?(length|start|end|stop|strand"
    r"|width|biotype|description|title|type)|chr|chrom|chromosome( .*)?|position|gc( content)?|[ge]weight"
    r"|[ge]order|aid|cluster|module|rank|notes?|comments?|annotation|function|plate|lane|date|efficiency"
    r"|units?|sd|sem?|std|stdev|(adj )?[pq] ?(val|value|adj)|fdr|base ?mean|ave ?expr|lfc ?se|stat|lr|bh q"
    r"|coverage|(noise|observable) parameters|size ?factor|lib size|norm factors|total|sum|mean|average"
    r"|copies|.*gc content|median|variance|(n|total|pct) (counts?|genes|features?)( .*)?|pseudo ?time ?\d*",
}
_ROLES = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _PATTERNS.items()))
_WORD = re.compile(r"[^\W_]+")
# Before a capital within a word, and the wrapping of ArrayExpress's headings.
_BREAK = re.compile(r"(?<=[a-z]{2})(?=[A-Z][A-Za-z])|^(Factor ?Value|Characteristics) ?(?=\[)")
SUMMARY = re.compile(
    r"(grand )?totals?:?|sum|mean|average|summe|gesamt|__\w+|N_(unmapped|multimapping|noFeature|ambiguous)"
    r"|no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique",
    re.I,
)


@lru_cache(maxsize=1 << 16)
def plain(heading: str) -> str:
    """The heading's words in lower case: "GeneID" and "gene_id" are both "gene id", but fdrA is one word."""
    return " ".join(_WORD.findall(_BREAK.sub(" ", heading[:200]).casefold()))


@lru_cache(maxsize=1 << 16)
def role(heading: str) -> Role | None:
    if heading.startswith("T°"):
        return Role.SKIP
    # A unit in brackets, as in "expression (AU)", does not change the role.
    found = _ROLES.fullmatch(plain(heading)) or (
        heading.endswith((")", "]")) and _ROLES.fullmatch(plain(re.sub(r"[(\[]\D*[)\]]$", "", heading[:200])))
    )
    return Role(str(found.lastgroup)) if found else None


def could_be_gene(heading: str) -> bool:
    """Whether a gene may have this name, as hpt, T, rep, CPM and the fly's cycle do."""
    word = heading.casefold()
    return word == "cycle" or (
        len(word) < 5 and word not in ("time", "zeit", "day", "days", "hour", "week", "gene", "dose", "mean")
    )


def says(pattern: re.Pattern[str], heading: str) -> bool:
    return pattern.fullmatch(plain(heading)) is not None
