// The map, the search box, the form and the card. It only draws: the app, or page.js, answers what it sends.

class CaseView {
  constructor(root) {
    this.root = root;
    this.part = (name) => root.querySelector(`.${name}`);
    this.map = new MapCanvas(root);
    const box = this.part("search").querySelector("input");
    this.part("form").onsubmit = (event) => event.preventDefault();
    this.part("new").onclick = () => this.send("form", this.part("form").hidden);
    this.part("search").onsubmit = (event) => {
      event.preventDefault();
      if (box.value.trim()) this.send("find", box.value.trim());
      box.select();
    };
  }

  show({ card, book, form, canType, offers, hint, ...map }, send) {
    this.send = send;
    this.map.show(map, send);
    this.part("search").querySelector("input").placeholder = hint;
    Object.assign(this.part("new"), { hidden: !canType, ariaExpanded: Boolean(form) });
    this.part("new").textContent = form ? "Close the form" : "New case";
    this.showForm(form);
    const offered = offers.choices.map(([title, ...action]) => element("button", { title, onclick: () => send(...action) }, title));
    this.part("offers").replaceChildren(...[offers.words, ...offered].filter(Boolean));
    this.showCard(card, book);
  }

  // What is being typed stays, until the form starts from another case.
  showForm(form) {
    this.part("form").hidden = !form;
    const send = (...action) => this.formKey === form.key && this.send(...action);
    if (form && form.key !== this.formKey) this.part("form").replaceChildren(...drawForm(form, send));
    this.formKey = form?.key;
  }

  showCard(card, book) {
    const [place, drawn] = [this.part("card"), JSON.stringify([card, book])];
    place.inert = false;
    if (drawn === this.drawn) return;
    const isAnother = this.drawn && card.entry?.id !== this.id;
    Object.assign(this, { drawn, id: card.entry?.id });
    const focused = place.contains(this.root.activeElement ?? document.activeElement) || this.pressed;
    place.replaceChildren(...drawCard(card, book, (name, value) => this.press(name, value)));
    const buttons = [...place.querySelectorAll("button")];
    if (focused) (buttons.find((button) => button.name === this.pressed) ?? buttons[0])?.focus({ preventScroll: true });
    this.pressed = null;
    const { top } = place.getBoundingClientRect();
    if (isAnother && this.part("form").hidden && (top < 0 || top > innerHeight - 200)) this.part("side").scrollIntoView({ block: "center" });
  }

  // An answer reorders the list, so the next has to wait for that.
  press(name, value) {
    this.pressed = name === "judge" ? `${value[1]} ${value[0]}` : name;
    this.part("card").inert = name !== "row";
    this.send(name, value);
  }
}
