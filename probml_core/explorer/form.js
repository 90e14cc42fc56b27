// The form for a new case. It tells of every change, with all the values that have changed since it was drawn.

const TYPING_PAUSE = 350;
const MAX_PICTURE_BYTES = 20 * 2 ** 20;

function drawForm({ start, fields, values, note }, send) {
  const changed = {};
  let pause;
  const change = (name, value, wait = 0) => {
    changed[name] = value;
    clearTimeout(pause);
    pause = setTimeout(() => send("values", { ...changed }), wait);
  };
  const onclick = () => {
    clearTimeout(pause);
    send("blank");
  };
  const clear = element("button", { type: "button", onclick }, "Clear");
  return [
    element("header", {}, element("b", {}, start), clear),
    ...fields.map((field, at) => drawField(field, `field-${at}`, values[field.name] ?? "", change)),
    note && element("p", { className: "quiet" }, note),
  ].filter(Boolean);
}

function drawField(field, id, value, change) {
  const boxes = (BOXES[field.kind] ?? BOXES.date)(field, value, (...given) => change(field.name, ...given));
  boxes.at(-1).id = id;
  return element(
    "div",
    {},
    element("label", { htmlFor: id }, field.name, element("span", { className: "quiet" }, field.range)),
    element("div", { className: "boxes" }, ...boxes),
    field.meaning && element("p", { className: "quiet" }, field.meaning),
  );
}

// The number, or null and any reason why there is none.
function readNumber(typed) {
  const text = typed.trim().replace("−", "-");
  if (/^[-+]?[.,]?$/.test(text)) return [null];
  if (/^[-+]?[1-9]\d{0,2},\d{3}$/.test(text)) return [null, "Leave out the comma of thousands, or use a point for decimals."];
  const number = Number(text.replace(",", "."));
  return Number.isFinite(number) ? [number] : [null, "Type a number, or leave it blank."];
}

const BOXES = {
  // The box serves the keyboard too, so the slider is no stop of its own.
  number({ slider: ends }, value, change) {
    const slider = element("input", { type: "range", ...ends, value, tabIndex: -1, ariaHidden: true });
    // A box of type "number" would read 1,8 as 18.
    const box = element("input", { className: "number", inputMode: ends.min < 0 ? "text" : "decimal", placeholder: "not known", value });
    slider.oninput = () => {
      box.setCustomValidity("");
      change(+(box.value = slider.value), TYPING_PAUSE / 5);
    };
    box.oninput = () => {
      const [number, problem] = readNumber(box.value);
      box.setCustomValidity(problem ?? "");
      box.reportValidity();
      if (number !== null) slider.value = number;
      change(number, TYPING_PAUSE);
    };
    return [slider, box];
  },
  category({ options }, value, change) {
    const levels = [...new Set(["", ...options, value])].map((level) => element("option", { value: level }, level));
    return [Object.assign(element("select", {}, ...levels), { value, onchange: ({ target }) => change(target.value) })];
  },
  date({ kind }, value, change) {
    const oninput = ({ target }) => change(target.value || null, TYPING_PAUSE);
    return [element("input", { type: kind, step: kind === "date" ? 1 : "any", value, oninput })];
  },
  text(_, value, change) {
    return [element("textarea", { value, dir: "auto", oninput: ({ target }) => change(target.value, 2 * TYPING_PAUSE) })];
  },
  picture(_, __, change) {
    const box = element("input", { type: "file", accept: ".png,.jpg,.jpeg" });
    box.onchange = () => {
      const [file] = box.files;
      box.setCustomValidity(file?.size > MAX_PICTURE_BYTES ? "Choose a picture of up to 20 MB." : "");
      if (!file || !box.reportValidity()) return;
      const reader = new FileReader();
      reader.onload = () => change(reader.result.split(",")[1] ?? "");
      reader.readAsDataURL(file);
    };
    return [box];
  },
};
