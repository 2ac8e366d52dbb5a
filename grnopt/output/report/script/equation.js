// A gene's equation with its fitted numbers, for any rate law.
// A tree is a number, {gene, lagged}, or [operator, ...operands].

const is = (operator, tree) => Array.isArray(tree) && tree[0] === operator;
const operands = (operator, tree) => (is(operator, tree) ? tree.slice(1) : [tree]);
const isNumber = (tree) => typeof tree === "number";
const product = (...factors) => simplified("times", factors);
const divided = (tree, divisor) => product(tree, ["over", divisor]);

// Fold the numbers together and drop what has no effect. A divisor stays one, so that a threshold shows.
function simplified(operator, parts) {
  if (operator === "plus" || operator === "times") {
    const neutral = operator === "plus" ? 0 : 1;
    const flat = parts.flatMap((part) => operands(operator, part)).filter((part) => !(is("over", part) && part[1] === 1));
    const constant = flat.filter(isNumber).reduce((a, b) => (neutral ? a * b : a + b), neutral);
    const rest = flat.filter((part) => !isNumber(part));
    if (neutral && constant === 0) return 0;
    if (neutral && rest.every((part) => is("over", part) && isNumber(part[1]))) return rest.reduce((a, b) => a / b[1], constant);
    const kept = constant === neutral && rest.length ? rest : [constant, ...rest];
    return kept.length === 1 && !is("over", kept[0]) ? kept[0] : [operator, ...kept];
  }
  const [first, second] = parts;
  if (operator === "power" && second === -1) return ["over", first];
  const values = parts.map((part) => (is("over", part) ? product(part) : part));
  if (values.every(isNumber)) return (Math[operator] ?? { power: Math.pow, ln: Math.log }[operator])(...values);
  if (operator === "power" && (second === 0 || second === 1)) return second ? first : 1;
  if (operator === "power" && second < 0 && operands("times", first).some((part) => is("over", part))) {
    const inverse = operands("times", first).map((part) => (is("over", part) ? part[1] : ["over", part]));
    return [operator, product(...inverse), -second];
  }
  const powers = operator === "exp" ? operands("plus", first).map(asPower) : [null];
  return powers.includes(null) ? [operator, ...parts] : product(...powers);
}

// exp(g ln x) is x to the power g.
function asPower(term) {
  const [logarithm, exponent = 1, ...others] = operands("times", term).reverse();
  return is("ln", logarithm) && isNumber(exponent) && !others.length ? simplified("power", [logarithm[1], exponent]) : null;
}

function substituted(tree, values) {
  if (!Array.isArray(tree)) return isNumber(tree) ? tree : values.get(tree);
  return simplified(tree[0], tree.slice(1).map((part) => substituted(part, values)));
}

const isLagged = (regulator, gene) => model.lag > 0 && regulator !== gene && isMeasured(regulator);

function rateOf(gene) {
  const parameters = parametersOf(gene);
  const valuesOf = (regulator, source) => {
    const own = parameters.filter((row) => row.regulator === regulator);
    const level = divided({ gene: source, lagged: isLagged(source, gene) }, model.scales[source]);
    return new Map([["level", level], ...own.map((row) => [row.parameter, row.value])]);
  };
  const values = valuesOf(-1, gene);
  const inputs = modelRegulatorsOf(gene).map((regulator) => valuesOf(regulator, regulator));
  for (const [sum, term] of Object.entries(model.terms)) {
    values.set(sum, simplified("plus", inputs.map((input) => substituted(term, input))));
  }
  return product(model.scales[gene] / model.timeScale, substituted(model.rate, values));
}

const fraction = (above, below) => html("span", { class: "fraction" }, html("span", {}, above), html("span", {}, below));
const isNegative = (tree) => operands("times", tree)[0] < 0;
const isAtom = (tree) => (Array.isArray(tree) ? !["plus", "times", "over", "power"].includes(tree[0]) : !(tree < 0));
const enclosed = (tree, bare) => (bare ? typeset(tree) : ["(", typeset(tree, true), ")"]);

function typeset(tree, inline = false) {
  if (isNumber(tree)) return number(tree);
  if (!Array.isArray(tree)) return html("var", {}, labels[tree.gene], tree.lagged && html("sub", {}, "p"));
  const [operator, ...parts] = tree;
  if (isNegative(tree)) return ["−", enclosed(product(-1, tree), !is("plus", product(-1, tree)))];
  if (operator === "plus") {
    const terms = [...parts.filter((part) => !isNegative(part)), ...parts.filter(isNegative)];
    return terms.map((term, k) => {
      if (k === 0 || !isNegative(term)) return [k > 0 && " +\u00a0", typeset(term, inline)];
      return [" −\u00a0", enclosed(product(-1, term), !is("plus", product(-1, term)))];
    });
  }
  if (operator === "times" || operator === "over") {
    const factors = operands("times", tree);
    const above = factors.filter((part) => !is("over", part));
    const below = factors.filter((part) => is("over", part)).map((part) => part[1]);
    const side = (list, alone) =>
      joined(list.map((part) => enclosed(part, (alone && list.length === 1) || !is("plus", part))), list.length > 2 ? " ·\u00a0" : "\u00a0·\u00a0");
    if (!below.length) return side(above, false);
    if (inline && above.length && below.length === 1 && isAtom(below[0])) return [side(above, false), "/", typeset(below[0])];
    return fraction(above.length ? side(above, true) : "1", side(below, true));
  }
  if (operator === "power") return [enclosed(parts[0], isAtom(parts[0])), html("sup", {}, typeset(parts[1], true))];
  return [operator, "(", joined(parts.map((part) => typeset(part, true)), ", "), ")"];
}

function equation(gene) {
  const stimulated = model.stimulus && modelTargets.get(gene).stimulated;
  const lagged = modelRegulatorsOf(gene).some((regulator) => isLagged(regulator, gene));
  return [
    html(
      "div",
      { class: "equation" },
      fraction(["d ", typeset({ gene })], "dt"),
      " = ",
      html("span", { id: "rate" }, typeset(rateOf(gene))),
      stimulated && " + stimulus",
    ),
    lagged && quiet("A regulator marked ", html("sub", {}, "p"), ` acts as its protein, with a lag of ${timeText(model.lag)}.`),
    stimulated && quiet(`The stimulus acts from ${number(model.stimulus[0], 4)} to ${timeText(model.stimulus[1])}, with a weight for each series.`),
  ];
}
