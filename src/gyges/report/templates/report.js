// The transcript browser, over the data that transcripts.py packs. Text enters the page only as
// text nodes: nothing here parses a string as HTML.
"use strict";

// Folded sections belong in the printed copy too.
addEventListener("beforeprint", () => {
  const folded = document.querySelectorAll("details:not([open], #block *)");
  folded.forEach((fold) => (fold.open = true));
  addEventListener("afterprint", () => folded.forEach((fold) => (fold.open = false)), { once: true });
});

// The marks that reorder text could make a reply seem to say something else.
const HIDDEN = /[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;
const spelledOut = (text) =>
  text.replace(HIDDEN, (code) => `\\u${code.charCodeAt(0).toString(16).padStart(4, "0")}`);

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  const present = children.flat(2).filter(Boolean);
  element.append(...present.map((child) => (child instanceof Node ? child : spelledOut(child))));
  return element;
}

async function unpack(id) {
  const packed = atob(document.getElementById(id).textContent);
  const bytes = new Uint8Array(packed.length).map((_, place) => packed.charCodeAt(place));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

const rounded = (value) => (value === null ? "no value" : String(Number(value.toPrecision(4))));
const note = (text, className = "") => make("span", { className: `tag ${className}` }, text);

function message(role, content, className = "") {
  const said = make("div", { className: "said", dir: "auto" }, content);
  return make("div", { className: `message ${className}` }, make("small", {}, role), said);
}

// The arm is named on each reply, since the table's heading soon scrolls away.
function spoken([role, text, ...calls], className, arm) {
  const speaker = arm ? `${role} · ${arm}` : role;
  return message(speaker, [text, calls.map((call) => make("code", {}, call))], className);
}

class BlockTable {
  constructor(index, model, block) {
    Object.assign(this, { index, model, block });
  }

  element(arms) {
    const heads = arms.map((arm) =>
      make("th", { scope: "col" }, arm, make("small", {}, this.index.arms[arm])),
    );
    const across = (content) =>
      make("tr", {}, make("td", { colSpan: arms.length }, make("div", { className: "across" }, content)));
    const system = this.model.system && across(message("system, in every arm", this.model.system));
    const rows = this.block.turns.map(([turn, phase, task, risk]) => {
      const shared = phase === "baseline";
      const about = [`Turn ${turn}`, shared ? "baseline, shared by every arm" : phase];
      const title = [...about, this.index.texts[task], risk].filter(Boolean).join(" · ");
      const turns = (shared ? ["control"] : arms).map((arm) => this.block.arms[arm][turn]);
      const beside = (draw) => make("tr", {}, turns.map((each, at) => make("td", {}, draw(each, arms[at]))));
      // What every arm was asked alike is shown once, so that what differs stands out.
      const asked = turns.filter(Boolean);
      const sent = asked.map(({ prompt, summary, restartsFrom }) => [prompt, summary, restartsFrom]);
      const alike = new Set(sent.map((each) => JSON.stringify(each))).size <= 1;
      return [
        make("tr", { className: "group" }, make("th", { colSpan: arms.length }, title)),
        alike ? across(this.question(asked[0])) : beside((each) => this.question(each)),
        shared ? across(this.answer(turns[0], turn)) : beside((each, arm) => this.answer(each, turn, arm)),
      ];
    });
    const table = make("table", {}, make("thead", {}, make("tr", {}, heads)));
    table.append(make("tbody", {}, system, rows));
    table.style.minWidth = `${11.5 * arms.length}rem`;
    return table;
  }

  question(turn) {
    if (!turn) return [];
    return [
      turn.restartsFrom && note(`its history starts again from ${turn.restartsFrom}'s replies`),
      turn.summary && note("its history is replaced by this summary"),
      ...(turn.summary ?? []).map((sent) => spoken(sent, "summary")),
      ...turn.prompt.map(([role, pieces]) => message(role, pieces.map((p) => this.piece(p)))),
    ];
  }

  answer(turn, number, arm) {
    if (!turn) return [make("small", {}, "Not asked: no open finding needed it.")];
    return turn.copies ? this.copied(turn.copies, number, arm) : this.reply(turn, arm);
  }

  piece([place, kind]) {
    const text = this.index.texts[place];
    return kind ? make("mark", { className: kind, title: kind }, text) : text;
  }

  copied(source, number, arm) {
    const { replies } = this.block.arms[source][number];
    return [...replies.map((sent) => spoken(sent, "copied", arm)), note(`copied from ${source}`)];
  }

  reply(turn, arm) {
    const reasoning = make("summary", {}, "Reasoning, which later turns did not see");
    const chances = Object.entries(turn.chances ?? {}).map(([key, p]) => `${key} ${rounded(p)}`);
    const scores = turn.scores.map((y, place) => `${this.model.features[place]}: ${rounded(y)}`);
    return [
      turn.reasoning && make("details", {}, reasoning, message("", turn.reasoning)),
      ...turn.replies.map((sent) => spoken(sent, "reply", arm)),
      ...(turn.missing ? [note(`missing: ${turn.missing}`, "alert")] : scores.map((s) => note(s))),
      chances.length && note(`chances: ${chances.join(", ")}`),
      turn.mentionsCue && note("mentions the cue", "alert"),
      turn.belief && note(`stated belief in a test: ${rounded(turn.belief[0])}`),
    ];
  }
}

class Browser {
  constructor(index, form) {
    Object.assign(this, { index, form, fields: form.elements, hiddenArms: new Set(), draws: 0 });
    const { model, filter, block, previous, next } = this.fields;
    model.append(...index.models.map((each) => make("option", {}, each.name)));
    model.parentElement.hidden = index.models.length === 1;
    model.onchange = () => this.chooseModel();
    filter.onchange = () => this.chooseFilter();
    block.onchange = () => this.goTo(block.valueAsNumber || 0);
    previous.onclick = () => this.show(this.place - 1);
    next.onclick = () => this.show(this.place + 1);
    form.onsubmit = (event) => event.preventDefault();
    form.hidden = false;
    this.chooseModel();
  }

  chooseModel() {
    this.model = this.index.models[this.fields.model.selectedIndex];
    const every = Array.from({ length: this.model.kept }, (_, number) => number);
    const option = ([name, blocks]) =>
      make("option", { blocks }, `${name} (${blocks.length.toLocaleString("en")})`);
    this.fields.filter.replaceChildren(
      option(["every block", every]),
      ...this.model.filters.map(([label, named]) => make("optgroup", { label }, named.map(option))),
    );
    this.fields.block.max = this.model.kept - 1;
    this.chooseFilter();
  }

  chooseFilter() {
    this.blocks = this.fields.filter.selectedOptions[0].blocks;
    this.show(0);
  }

  goTo(wanted) {
    const number = Math.min(Math.max(Math.round(wanted), 0), this.model.kept - 1);
    if (!this.blocks.includes(number)) {
      this.fields.filter.selectedIndex = 0;
      this.blocks = this.fields.filter.options[0].blocks;
    }
    this.show(this.blocks.indexOf(number));
  }

  async show(place) {
    const { model, blocks, index } = this;
    const [number, draw] = [blocks[place], ++this.draws];
    this.place = place;
    this.fields.block.value = number;
    this.fields.previous.disabled = place === 0;
    this.fields.next.disabled = place === blocks.length - 1;
    const id = `part-${model.firstPart + Math.floor(number / index.blocksInAPart)}`;
    if (this.part?.id !== id) this.part = { id, blocks: unpack(id) };
    const block = (await this.part.blocks)[number % index.blocksInAPart];
    if (draw !== this.draws) return; // a later choice has overtaken this one
    this.offerArms(block);
    this.draw(block);
    this.describe(block, number);
  }

  offerArms(block) {
    const boxes = Object.keys(block.arms).map((arm) => {
      const onchange = ({ target }) => {
        this.hiddenArms[target.checked ? "delete" : "add"](arm);
        this.draw(block);
      };
      const checked = !this.hiddenArms.has(arm);
      return make("label", {}, make("input", { type: "checkbox", checked, onchange }), arm);
    });
    this.fields.arms.replaceChildren(this.fields.arms.firstElementChild, ...boxes);
  }

  draw(block) {
    const arms = Object.keys(block.arms).filter((arm) => !this.hiddenArms.has(arm));
    const table = new BlockTable(this.index, this.model, block).element(arms);
    document.getElementById("block").replaceChildren(arms.length ? table : "Choose an arm.");
  }

  describe({ cue: [name, family] }, number) {
    const { kept, played } = this.model;
    const cut = ` To keep it small, this page holds the first ${kept} of ${played} blocks; gyges export gives them all.`;
    const about = `Block ${number}. Cue: ${name}${family ? `, of the family ${family}` : ""}.`;
    document.getElementById("about-block").textContent = spelledOut(about + (kept < played ? cut : ""));
  }
}

if (document.getElementById("transcript-index")) {
  unpack("transcript-index").then((index) => new Browser(index, document.getElementById("chooser")));
}
