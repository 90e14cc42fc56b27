// One case, with its prediction and its nearest past cases. Users' text only ever becomes text nodes.

const ABOUT_SHADES = "Orange words raise the prediction, and blue ones lower it. ";

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

function drawCard(card, book, send) {
  const warnings = card.warnings.map((words) => element("p", { className: "warning" }, words));
  const undo = card.canUndo && element("button", { className: "undo", onclick: () => send("undo") }, "Undo");
  return [
    card.entry && drawCase(card, book),
    ...warnings,
    card.heading && element("h3", {}, element("b", {}, card.heading), " ", card.summary),
    card.nearest.length && element("div", { className: "nearest" }, drawNearest(card, book, send)),
    element("footer", {}, element("p", { className: "quiet" }, card.pieces && ABOUT_SHADES, card.note), undo),
    card.entry?.values.length > book.nKeyColumns && drawValues(card.entry, book),
  ].filter(Boolean);
}

function drawCase({ entry, forecast, pieces }, book) {
  const text = entry.text && element("p", { className: "text", dir: "auto" }, ...(pieces?.map(drawPiece) ?? [entry.text]));
  const label = entry.label && [`${book.title}: `, element("b", {}, entry.label), drawAnswers(entry, book, true)];
  return element(
    "div",
    { className: "case" },
    entry.picture && element("img", { src: entry.picture, alt: `The picture of ${entry.id}` }),
    element(
      "div",
      {},
      element("h2", { dir: "auto" }, entry.id),
      text,
      label && element("p", { className: "line" }, ...label),
      forecast && drawForecast(forecast, book),
    ),
  );
}

function drawPiece([text, strength]) {
  const colour = strength > 0 ? "230 159 0" : "86 180 233";
  return element("span", { style: `background: rgb(${colour} / ${Math.abs(strength) / 2})` }, text);
}

function drawForecast({ words, range, levels: [level, low, high] }, book) {
  const gauge = element(
    "span",
    { className: "gauge", style: book.ramp ? `background: linear-gradient(to right, ${book.ramp})` : "" },
    range && element("span", { className: "range", style: `left: ${100 * low}%; right: ${100 - 100 * high}%` }),
    element("span", { className: "point", style: `left: ${100 * level}%` }),
  );
  const likely = range && element("span", { className: "quiet", title: book.aboutTheRange }, `likely ${range}`);
  return element("p", { className: "line forecast" }, "Predicted: ", element("b", {}, words), gauge, likely);
}

// Each rater's answer, or a bar where they are many or not known.
function drawAnswers({ said, spread, tally: [positive, total] }, book, withRaters) {
  if (said.length) {
    const answers = said.map(([answer, rater]) => {
      const words = withRaters && rater ? `${rater}: ${book.answers[answer]}` : book.answers[answer];
      return element("span", { className: "answer", title: rater, style: `--colour: ${book.colours[answer]}` }, words);
    });
    return element("span", { className: "answers" }, ...answers);
  }
  const shares = spread.map((share, at) => `${book.answers[at]}: ${Math.round(100 * share)}%`).join(", ");
  const parts = spread.map((share, at) => element("span", { style: `flex: ${share}; background: ${book.colours[at]}` }));
  const bar = element("span", { className: "spread", role: "img", title: shares, ariaLabel: shares }, ...parts);
  return element("span", { className: "label" }, book.hasSpread && bar, total > 0 && ` ${positive} of ${total}`);
}

function drawNearest({ entry, nearest, canJudge, start }, book, send) {
  const cells = (tag, values) =>
    values.slice(0, book.nKeyColumns).map((value) => element(tag, { className: "value", title: value }, value));
  const last = (count) => element("td", { colSpan: count + Boolean(canJudge) });
  const head = element("tr", {}, element("td"), ...cells("th", book.columns), element("th", { colSpan: 2 }, book.title), canJudge && last(0));
  const own = entry && book.nKeyColumns && book.columns.length &&
    element("tr", { className: "own" }, element("th", {}, "This case"), ...cells("td", entry.values), last(2));
  const rows = nearest.map((other) =>
    element(
      "tr",
      { className: other.judged === "not alike" ? "match rejected" : "match" },
      element("th", { scope: "row" }, drawOpener(other, send), other.row === start && element("p", { className: "quiet" }, "The one you began with")),
      ...cells("td", other.values),
      element("td", { className: "label" }, other.label),
      element("td", {}, other.label && drawAnswers(other, book, false)),
      canJudge && drawJudging(other, send),
    ),
  );
  return element("table", {}, element("thead", {}, head), element("tbody", {}, own, ...rows));
}

function drawOpener({ row, id, text, picture }, send) {
  return element(
    "button",
    { className: "open", name: `open ${row}`, title: text ? `${id}: ${text}` : id, onclick: () => send("row", row) },
    picture && element("img", { src: picture, alt: "" }),
    element("span", { className: text ? "" : "id", dir: "auto" }, text && text !== id && element("small", { className: "quiet" }, `${id} `), text || id),
  );
}

function drawJudging({ row, judged }, send) {
  const button = (title) => {
    const said = title.toLowerCase();
    const onclick = () => send("judge", [row, said]);
    return element("button", { name: `${said} ${row}`, ariaPressed: judged === said, onclick }, title);
  };
  return element("td", { className: "judge" }, button("Alike"), button("Not alike"));
}

function drawValues({ values }, { columns }) {
  const lines = columns.flatMap((name, at) => [element("dt", {}, name), element("dd", { dir: "auto" }, values[at])]);
  return element("details", {}, element("summary", {}, "All its values"), element("dl", {}, ...lines));
}
