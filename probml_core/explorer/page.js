// The explorer's page answers the view itself, in the words that the app's Python has.

const { map, book, tallied, naming, cases, first, typing } = JSON.parse(document.getElementById("data").textContent);
const [N_NEAREST, N_OFFERED] = [5, 5];
const NO_OFFERS = { words: "", choices: [] };
const view = new CaseView(document.querySelector("main"));
const places = typing && new Float64Array(bytesOf(typing.places).buffer);
const state = { row: first, typed: null, formKey: 0, start: "", offers: NO_OFFERS };
const quoted = (names) => names.map((name) => `“${name}”`).join(", ");
window.probmlFace = (row) => [cases[row].text.slice(0, 200), cases[row].picture];

function bytesOf(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return bytes;
}

const ACTIONS = {
  row: (row) => Object.assign(state, { row, typed: null }),
  form: (isOpen) => (isOpen ? startForm(`From ${cases[state.row].id}`, inputsOf(state.row), state.row) : (state.typed = null)),
  blank: () => startForm("From nothing", {}),
  values: (changed) => state.typed && Object.assign(state.typed, changed),
  find(typed) {
    const [wanted, ids] = [typed.toLowerCase(), cases.map((each) => each.id)];
    const exact = ids.includes(typed) ? ids.indexOf(typed) : ids.findIndex((id) => id.toLowerCase() === wanted);
    if (exact >= 0) {
      const namesakes = cases.filter(({ id }) => id === ids[exact]).slice(1, 1 + N_OFFERED);
      const choices = namesakes.map(({ id, row }, at) => [`${id} (${at + 2})`, "row", row]);
      state.offers = { words: choices.length ? "Others have this id too:" : "", choices };
      return ACTIONS.row(exact);
    }
    const words = wanted.split(/\s+/);
    const worded = cases.filter(({ text }) => words.every((word) => text.toLowerCase().includes(word)));
    worded.sort((one, other) => one.text.length - other.text.length);
    const offer = (some) => some.slice(0, N_OFFERED).map(({ id, text, row }) => [text.slice(0, 60) || id, "row", row]);
    if (worded.length) {
      ACTIONS.row(worded[0].row);
      state.offers = { words: worded.length > 1 ? `Also in ${worded.length - 1} more:` : "", choices: offer(worded.slice(1)) };
    } else {
      const partly = cases.filter(({ id }) => id.toLowerCase().includes(wanted)).map((each) => ({ ...each, text: "" }));
      state.offers = { words: `No case is ${quoted([typed])}.${partly.length ? " It is part of:" : ""}`, choices: offer(partly) };
    }
  },
};

const inputsOf = (row) => Object.fromEntries(Object.entries(typing.inputs).map(([name, values]) => [name, values[row]]));
const startForm = (start, typed, startRow) => Object.assign(state, { start, typed, startRow, formKey: state.formKey + 1 });

function answer(name, value) {
  state.offers = NO_OFFERS;
  ACTIONS[name](value);
  draw();
}

function draw() {
  const { point, ...card } = state.typed ? newCard(state.typed) : pastCard(cases[state.row]);
  const points = [card.nearest.map((other) => other.point), point ? [point] : []];
  const marks = map.marks.map((mark, at) => ({ ...mark, points: points[at] }));
  const form = state.typed && { key: state.formKey, start: state.start, fields: typing.fields, values: state.typed };
  const hint = book.hasText ? "Find a case by its id or its words" : `Find a case, such as ${cases[first].id}`;
  view.show({ ...map, marks, card, book, form, canType: Boolean(typing), offers: state.offers, hint }, answer);
}

function withNearest(rows) {
  const nearest = rows.map((row) => cases[row]);
  return { nearest, heading: "Its nearest past cases.", summary: summary(nearest) };
}

function pastCard(entry) {
  const note = entry.forecast && entry.label ? "The model may have learned from this case's own label." : "";
  return { entry, point: entry.point, forecast: entry.forecast, warnings: [], note, ...withNearest(entry.nearest) };
}

function newCard(typed) {
  const valueOf = (column) => typed[typing.fields.find((field) => field.column === column)?.name];
  const entry = { id: "A new case", values: book.columns.map((column) => String(valueOf(column) ?? "")) };
  if (Object.values(typed).every((value) => value === null || value === "")) {
    return { entry, warnings: [], nearest: [], note: "Type some of its values." };
  }
  const { place, predicted, blank, outside, isUnusual } = applyModel(typing.model, typed);
  const found = nearestRows(places, place, N_NEAREST);
  const doubts = [
    outside.length && `This case is outside the training rows in ${quoted(outside)}.`,
    found[0].distance > typing.lonely
      ? "No past case is close to this one."
      : isUnusual && !outside.length && "This case is unusual: unlike the training rows, or mostly blank.",
  ].filter(Boolean);
  return {
    entry,
    start: state.startRow,
    point: times(typing.axes, place.map((value, at) => value - typing.centre[at])),
    forecast: predicted && forecast(predicted, isUnusual),
    warnings: doubts.length ? [`${doubts.join(" ")} Check its values, and do not rely on what follows.`] : [],
    note: blank.length ? `A blank is taken to be usual, in ${quoted(blank)}.` : "",
    ...withNearest(found.map(({ row }) => row)),
  };
}

function summary(nearest) {
  const [positive, total] = nearest.length ? plus(...nearest.map((other) => other.tally)) : [0, 0];
  if (total) return `${positive} of their ${total} ${tallied}.`;
  const known = nearest.filter((other) => other.label).map((other) => other.shares);
  if (!known.length) return "None of them has a label.";
  const mean = plus(...known).map((share) => share / known.length);
  return `On average: ${inWords(naming.classes.length ? mean : mean.slice(1))}.`;
}

// Between evenly spaced values, from 0 to 1.
function interpolated(values, share) {
  const place = share * (values.length - 1);
  const below = Math.min(Math.floor(place), values.length - 2);
  return values[below] + (place - below) * (values[below + 1] - values[below]);
}

function numberOf(shares) {
  if (naming.isUnordered) return Math.max(...shares);
  return naming.classes.length ? dot(shares, naming.values) : interpolated(naming.values, shares[0]);
}

function amount(number) {
  if (!naming.isOnAScale) return `${(100 * number).toFixed(0)}%`;
  const written = number.toFixed(naming.decimals).replace(/^-([0.]+)$/, "$1");
  return naming.words.length ? `${written} (${naming.words[Math.round(number) - 1]})` : written;
}

function inWords(shares) {
  const number = numberOf(shares);
  if (naming.isUnordered) return `${naming.classes[shares.indexOf(number)]} ${amount(number)}`;
  return naming.isOnAScale ? `${naming.name} ${amount(number)}` : `${amount(number)} ${naming.name}`;
}

function forecast(predicted, isUnusual) {
  const [lowest, span] = [naming.values[0], naming.values.at(-1) - naming.values[0] || 1];
  const level = (numberOf(predicted) - lowest) / span;
  if (!naming.reach || isUnusual) return { words: inWords(predicted), range: "", levels: [level] };
  const middle = naming.classes.length ? level : predicted[0];
  const [below, above] = [0, 1].map((end) => interpolated(naming.reach.map((ends) => ends[end]), clip(middle, 0, 1)));
  const ends = [Math.min(below, 0), Math.max(above, 0)]
    .map((reach) => clip(middle + reach, 0, 1))
    .map((end) => (naming.classes.length ? end : (numberOf([end]) - lowest) / span));
  const range = ends.map((end) => amount(lowest + span * end)).join(" to ");
  return { words: inWords(predicted), range, levels: [level, ...ends] };
}

draw();
document.body.style.setProperty("--above", `${view.root.offsetTop + 30}px`);
