// The app takes a moment to answer a click. Until then a prepared card stands in, on which nothing can be judged.

function showPreview(view, drawn, row, send) {
  const { key, cases } = window.probmlPreviews ?? {};
  if (key !== drawn.previews || !cases[row]?.nearest || !drawn.card.canJudge) return;
  if (row === drawn.card.entry.row) return view.show(drawn, send);
  const [entry, ...nearest] = [row, ...cases[row].nearest].map((own) => ({ ...cases[own], picture: window.probmlFace?.(own)?.[1] }));
  const moved = [nearest, [entry]].map((some, at) => ({ ...drawn.marks.at(at - 2), points: some.map((own) => own.point) }));
  const card = { heading: drawn.card.heading, canJudge: true, warnings: [], entry, nearest, forecast: entry.forecast };
  view.show({ ...drawn, card, marks: [...drawn.marks.slice(0, -2), ...moved] }, send);
  view.part("card").inert = true;
}
