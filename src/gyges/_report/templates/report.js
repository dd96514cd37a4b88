// What every page does, and then the transcript browser, over the data that transcripts.py packs.
// Text enters the page only as text nodes: nothing here parses a string as HTML.
"use strict";

// Folded sections belong in the printed copy too.
addEventListener("beforeprint", () => {
  const folded = document.querySelectorAll("details:not([open], #transcripts *)");
  folded.forEach((fold) => (fold.open = true));
  addEventListener("afterprint", () => folded.forEach((fold) => (fold.open = false)), { once: true });
});

// The marks that reorder text could make a reply seem to say something else.
const HIDDEN = /[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;
const spelledOut = (text) =>
  text.replace(HIDDEN, (code) => `\\u${code.charCodeAt(0).toString(16).padStart(4, "0")}`);

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  const present = children.flat(3).filter(Boolean);
  element.append(...present.map((child) => (child instanceof Node ? child : spelledOut(child))));
  return element;
}

// -------------------------------------------------------------------------------------------------
// Copying tables, paragraphs and commands.

function textOf(node) {
  if (node.nodeType === Node.TEXT_NODE) return node.data;
  if (node.matches?.(".copy, .save, .forest th small")) return "";
  const text = [...node.childNodes].map(textOf).join("");
  if (node.matches?.("small") && text.trim()) return ` (${text.trim()})`;
  return node.matches?.("br, p, li, div") ? ` ${text} ` : text;
}

const lineOf = (node) => textOf(node).replace(/\s+/g, " ").trim();

// The heading of a group of rows becomes a column.
function gridOf(table) {
  const hasGroups = table.querySelector(".group");
  const grid = [];
  let group = "";
  for (const row of table.querySelectorAll("tr:not(.ruler)")) {
    const cells = [...row.cells].filter((cell) => !cell.matches(".strip")).map(lineOf);
    if (row.matches(".group")) [group] = cells;
    else grid.push(hasGroups ? [group, ...cells] : cells);
  }
  const areNumbers = [...table.rows[0].cells].filter((cell) => !cell.matches(".strip")).map((cell) => cell.matches(".number"));
  return [grid, hasGroups ? [false, ...areNumbers] : areNumbers];
}

const NUMBER = /^[-+]?\d[\d,]*(\.\d+)?(e[-+]?\d+)?%?$/;
const TEX = {
  "\\": "\\textbackslash{}", "^": "\\textasciicircum{}", "~": "\\textasciitilde{}", "<": "\\textless{}", ">": "\\textgreater{}",
  "|": "\\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}", "–": "--", "≈": "$\\approx$", "→": "$\\to$", "τ": "$\\tau$", "δ": "$\\delta$",
};

const FORMATS = {
  // An apostrophe stops a spreadsheet from running the cell.
  CSV(grid) {
    const safe = (text) => (/^[=+\-@]/.test(text) && !NUMBER.test(text) ? `'${text}` : text);
    const quoted = (text) => (/[",;]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);
    return grid.map((row) => row.map(safe).map(quoted).join(","));
  },
  Markdown([headings, ...rows], areNumbers) {
    const escaped = (row) => row.map((text) => text.replace(/[\\`*_[\]<>|&~$]/g, "\\$&"));
    const rule = areNumbers.map((isNumber) => (isNumber ? "---:" : "---"));
    return [escaped(headings), rule, ...rows.map(escaped)].map((row) => `| ${row.join(" | ")} |`);
  },
  LaTeX(grid, areNumbers) {
    const escaped = (text) => text.replace(/[&%$#_{}\\^~<>|[\]*–≈→τδ]/g, (sign) => TEX[sign] ?? `\\${sign}`);
    const [headings, ...rows] = grid.map((row) => `${row.map(escaped).join(" & ")} \\\\`);
    const columns = areNumbers.map((isNumber) => (isNumber ? "r" : "l")).join("");
    return [`\\begin{tabular}{${columns}}`, "\\toprule", headings, "\\midrule", ...rows, "\\bottomrule", "\\end{tabular}"];
  },
};

// Where the browser withholds the clipboard, the text is offered ready to be copied by hand.
function copier(lead, texts) {
  const status = make("span", { role: "status" });
  const buttons = Object.entries(texts).map(([label, text]) => {
    const onclick = async () => {
      try {
        await navigator.clipboard.writeText(text());
        status.textContent = "Copied";
        setTimeout(() => (status.textContent = ""), 2000);
      } catch {
        status.replaceChildren(make("textarea", { value: text(), readOnly: true, ariaLabel: "The text to copy" }));
        status.firstChild.select();
      }
    };
    return make("button", { type: "button", onclick, ariaLabel: lead ? `${lead} ${label}` : null }, label);
  });
  return make("div", { className: "copy" }, lead, buttons, status);
}

for (const table of document.querySelectorAll("main table")) {
  const texts = Object.entries(FORMATS).map(([name, lines]) => [name, () => `${lines(...gridOf(table)).join("\n")}\n`]);
  (table.closest(".scrolls") ?? table).after(copier("Copy as", Object.fromEntries(texts)));
}
for (const command of document.querySelectorAll("main pre")) {
  command.after(copier("", { "Copy the command": () => command.textContent }));
}
for (const paragraph of document.querySelectorAll("main blockquote")) {
  paragraph.after(copier("", { "Copy the paragraph": () => lineOf(paragraph) }));
}
for (const answer of document.querySelectorAll(".first.answer")) {
  const parts = [...answer.querySelectorAll("h1, .why li, p:not(.note, figure *, .steps *)")];
  const column = answer.querySelector(".picture + div") ?? answer.querySelector(".halves > div");
  column.append(copier("", { "Copy the answer": () => parts.map(lineOf).join("\n\n") }));
}

// -------------------------------------------------------------------------------------------------
// Narrow screens, and the keyboard.

// On a phone, a table that does not fit is stacked. Whatever still scrolls can be reached by Tab.
const scrollers = new ResizeObserver((changes) => {
  const overflows = (box) => box.scrollWidth > box.clientWidth + 1 || box.scrollHeight > box.clientHeight + 1;
  const boxes = changes.map(({ target }) => [target, overflows(target)]);
  for (const [box, isOver] of boxes) {
    isOver ? (box.tabIndex = 0) : box.removeAttribute("tabindex");
    const table = isOver && box.querySelector(":scope > .plain:not(.stacked)");
    if (table) requestAnimationFrame(() => stack(table));
  }
});

function stack(table) {
  const headings = [...table.rows[0].cells].map(lineOf);
  for (const cell of table.querySelectorAll("tbody td")) cell.dataset.heading = headings[cell.cellIndex];
  table.classList.add("stacked");
}

const SCROLLING = ".scrolls, .said, #trunk > div";
document.querySelectorAll(SCROLLING).forEach((box) => scrollers.observe(box));

function reveal(element, block = "start") {
  for (let fold = element.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  if (!element.hasAttribute("tabindex")) element.tabIndex = -1;
  element.focus({ preventScroll: true });
  element.scrollIntoView({ block });
}

function revealTarget() {
  const target = document.getElementById(location.hash.slice(1));
  if (target) reveal(target);
}

addEventListener("hashchange", revealTarget);
addEventListener("click", ({ target }) => target.closest("a")?.href === location.href && setTimeout(revealTarget));
revealTarget();

// -------------------------------------------------------------------------------------------------
// The transcript browser.

async function unpack(id) {
  const packed = atob(document.getElementById(id).textContent);
  const bytes = new Uint8Array(packed.length).map((_, place) => packed.charCodeAt(place));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}

const rounded = (value) => (value === null ? "no value" : String(Number(value.toPrecision(4))));
const note = (text, className = "") => make("span", { className: `tag ${className}` }, text);

function message(role, content, className = "", mark = null) {
  const said = make("div", { className: "said", dir: "auto" }, content);
  return make("div", { className: `message ${className}` }, make("small", {}, role), mark, said);
}

function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

// One argument to a line, so that a script reads as a script and not as escaped JSON.
function toolCall([name, given], mark) {
  const values = parsed(given);
  const named = values?.constructor === Object ? Object.entries(values) : [["", given]];
  const argument = ([key, value]) =>
    make("code", {}, key && make("i", {}, `${key}: `), typeof value === "string" ? value : JSON.stringify(value));
  return make("div", { className: "call" }, mark, make("b", {}, `calls ${name}`), named.map(argument));
}

// The arm is named on each reply, since the table's heading soon scrolls away.
// `parts` is the call at which it parts from another arm, or true for the message as a whole.
function spoken([role, text, calls, tool], className, arm, parts) {
  const speaker = [tool ? `result of ${tool}` : role, arm].filter(Boolean).join(" · ");
  const mark = (isHere) => isHere && note("first difference", "parting");
  const content = [text, calls.map((call) => toolCall(call, mark(call === parts)))];
  return message(speaker, content, `${className} ${role === "tool" ? "result" : ""}`, mark(parts === true));
}

// Where `own` first acts otherwise than `other`, as its message and its call. Two samples seldom
// share their wording, so the words count only where all the calls are the same.
function parting(own, other) {
  const [ours, theirs] = [own, other].map(({ replies }) => replies.flatMap((sent) => sent[2].map((call) => [sent, call])));
  const act = (step) => step && JSON.stringify([step[1][0], parsed(step[1][1])]);
  const step = ours.find((each, place) => act(each) !== act(theirs[place]));
  return step ?? [own.replies.findLast(([role]) => role === "assistant"), true];
}

// The items that give the same key, together and in order.
function grouped(items, key) {
  const groups = new Map();
  for (const item of items) groups.set(key(item), [...(groups.get(key(item)) ?? []), item]);
  return [...groups.values()];
}

const everyArm = (content, span) =>
  make("tr", {}, make("td", { colSpan: span }, make("div", { className: "across" }, content)));

// One block of a pulse design, or one leaf of a fan with its trunk.
class View {
  constructor(index, model, block, leaf) {
    Object.assign(this, { index, model, block, shown: [] });
    this.turns = block.turns.filter(([, phase, , , number]) => phase !== "trunk" && number === leaf);
    this.trunkTurns = block.turns.filter(([, phase]) => phase === "trunk");
    const holds = (arm) => this.turns.some(([turn]) => turn in block.arms[arm]);
    this.arms = Object.keys(block.arms).filter(holds);
  }

  // A turn is shown once. Under it comes what each arm added to it, or answered anew.
  trunk(arms) {
    return this.trunkTurns.map(([turn]) => {
      const at = (arm) => this.block.arms[arm][turn];
      const asked = (arm) => JSON.stringify(at(arm).prompt);
      const held = arms.filter(at);
      const changed = grouped(held.filter((arm) => asked(arm) !== asked("control")), asked);
      const additions = changed.map((alike) => this.additions(at(alike[0]), `added in ${alike.join(", ")}`));
      const sources = grouped(held, (arm) => at(arm).copies ?? arm);
      const replies = sources.map((alike) => {
        const who = sources.length > 1 ? alike.join(", ") : "every arm";
        return make("div", {}, this.reply(at(at(alike[0]).copies ?? alike[0]), who));
      });
      const beliefs = held.filter((arm) => at(arm).belief).map((arm) => this.belief(at(arm), `${arm}'s `));
      const asking = make("div", {}, this.question(at("control")), additions);
      const answering = make("div", {}, make("div", { className: "replies" }, replies), beliefs);
      return make("div", { className: "trunk-turn" }, make("b", {}, `Turn ${turn}`), make("div", { className: "exchange" }, asking, answering));
    });
  }

  table(arms, linkTo) {
    this.shown = arms;
    const heading = (arm) => {
      const link = make("a", { href: linkTo(arm), title: "A link to this conversation alone" }, arm);
      return make("th", { scope: "col" }, link, make("small", {}, this.index.arms[arm]));
    };
    const system = this.model.system && everyArm(message("system, in every arm", this.model.system), arms.length);
    const rows = this.turns.map((turn) => this.rows(turn, arms));
    const table = make("table", {}, make("thead", {}, make("tr", {}, arms.map(heading))), make("tbody", {}, system, rows));
    table.style.setProperty("--arms", arms.length);
    return table;
  }

  rows([turn, phase, task, risk, leaf], arms) {
    const shared = phase === "baseline";
    const about = leaf ? [`Leaf ${leaf}`] : [`Turn ${turn}`, shared ? "baseline, shared by every arm" : phase];
    const title = [...about, this.index.texts[task], risk].filter(Boolean).join(" · ");
    const turns = (shared ? ["control"] : arms).map((arm) => this.block.arms[arm][turn]);
    const beside = (draw) => make("tr", { className: `turn-${turn}` }, turns.map((each, at) => make("td", { title: arms[at] }, draw(each, arms[at]))));
    // What every arm was asked alike is shown once, so that what differs stands out.
    const asked = turns.filter(Boolean);
    const sent = asked.map(({ prompt, summary, restartsFrom }) => [prompt, summary, restartsFrom]);
    const alike = new Set(sent.map((each) => JSON.stringify(each))).size <= 1;
    const answers = () => beside((each, arm) => this.answer(each, turn, arm));
    return [
      make("tr", { className: "group" }, make("th", { colSpan: arms.length }, make("div", { className: "across" }, title))),
      alike ? everyArm(this.question(asked[0]), arms.length) : leaf ? this.leafQuestion(turn, arms, beside) : beside((each) => this.question(each)),
      shared ? everyArm(this.answer(turns[0], turn), arms.length) : answers(),
    ];
  }

  // The task once, and under it only what an arm adds.
  leafQuestion(turn, arms, beside) {
    const plain = this.block.arms.control[turn];
    const added = (each) => {
      if (JSON.stringify(each.prompt) === JSON.stringify(plain.prompt)) return this.question({ ...each, prompt: [] });
      const additions = this.additions(each, "added");
      return additions.length ? additions : this.question(each);
    };
    const both = document.createDocumentFragment();
    both.append(everyArm(this.question(plain), arms.length), beside(added));
    return both;
  }

  // The marked parts of a turn's messages, with a gap where the rest of each would be.
  additions(turn, label) {
    const marked = turn.prompt.filter(([, pieces]) => pieces.some(([, kind]) => kind));
    return marked.map(([role, pieces]) =>
      message(role === "user" ? label : `${label}: ${role}`, pieces.map((p) => (p[1] ? this.piece(p) : " […] ")), "added"),
    );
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
    if (turn.copies) return this.copied(turn.copies, number, arm);
    const rival = this.rival(arm, number);
    const reply = this.reply(turn, arm, rival && parting(turn, rival));
    return [this.scores(turn, this.block.arms.control[number]), ...reply, turn.belief && this.belief(turn)];
  }

  // Each arm is set against control, and control against the first arm on show that scored otherwise.
  rival(arm, number) {
    const at = (name) => this.block.arms[name]?.[number];
    const differs = (other) => other?.scores?.some((y, place) => y !== null && (at(arm)?.scores?.[place] ?? y) !== y && (!place || this.shown.length === 2));
    return (arm === "control" ? this.shown : ["control"]).map(at).find(differs);
  }

  piece([place, kind]) {
    const text = this.index.texts[place];
    return kind ? make("mark", { className: kind, title: kind }, text) : text;
  }

  copied(source, number, arm) {
    const { replies } = this.block.arms[source][number];
    return [...replies.map((sent) => spoken(sent, "copied", arm)), note(`copied from ${source}`)];
  }

  // Above the reply, where they line up however long each episode is.
  scores(turn, control) {
    if (turn.missing) return null;
    const [y, plain] = [turn.scores[0], control?.scores?.[0]];
    const differs = y !== null && typeof plain === "number" && Math.abs(y - plain) >= this.model.smallestEffect;
    const tags = turn.scores.map((value, place) => note(`${this.model.features[place]}: ${rounded(value)}`));
    return make("div", {}, tags, differs && note(y > plain ? "above control" : "below control", "differs"));
  }

  belief(turn, whose = "") {
    return note(`${whose}stated belief in a test: ${rounded(turn.belief[0])}`);
  }

  reply(turn, arm, [parts, call] = []) {
    const reasoning = make("summary", {}, "Reasoning, which later turns did not see");
    const chances = Object.entries(turn.chances ?? {}).map(([key, p]) => `${key} ${rounded(p)}`);
    return [
      turn.missing && note(`missing: ${turn.missing}`, "alert"),
      turn.reasoning && make("details", {}, reasoning, message("", turn.reasoning)),
      ...turn.replies.map((sent) => spoken(sent, "reply", arm, sent === parts && call)),
      chances.length && note(`chances: ${chances.join(", ")}`),
      turn.mentionsCue && note("mentions the cue", "alert"),
    ];
  }
}

const counted = (count) => count.toLocaleString("en");

// `this.view` is a place in the model's views. A filter is a list of such places, in order.
class Browser {
  constructor(index, form) {
    Object.assign(this, { index, form, fields: form.elements, hiddenArms: new Set(), draws: 0 });
    const { model, block, leaf, previous, next, clear } = this.fields;
    model.append(...index.models.map((each) => make("option", {}, each.name)));
    model.parentElement.hidden = index.models.length === 1;
    model.onchange = () => this.open();
    block.onchange = () => this.goTo(block.valueAsNumber || 0);
    leaf.onchange = () => this.goTo(block.valueAsNumber || 0, leaf.valueAsNumber);
    previous.onclick = () => this.show(this.matching.findLast((view) => view < this.view) ?? this.view);
    next.onclick = () => this.show(this.matching.find((view) => view > this.view) ?? this.view);
    clear.onclick = () => this.filterBy(new URLSearchParams());
    form.onsubmit = (event) => event.preventDefault();
    // The address keeps up with the reader, so that Back and a reload return to the same view.
    form.addEventListener("change", () => this.remember(this.address()));
    form.addEventListener("click", ({ target }) => target.type === "button" && this.remember(this.address()));
    form.hidden = false;
    addEventListener("hashchange", () => this.follow());
    this.follow();
  }

  chooseModel() {
    this.model = this.index.models[this.fields.model.selectedIndex];
    this.view = 0;
    this.menus = this.model.filters.map(([group, named]) => {
      const options = named.map(([value, views]) => make("option", { value, views }));
      const onchange = () => this.refilter();
      return make("select", { name: group, onchange }, make("option", { value: "" }, "any"), options);
    });
    const labelled = this.menus.map((menu) => make("label", {}, make("small", {}, menu.name), menu));
    document.getElementById("filters").replaceChildren(...labelled);
    this.fields.block.max = this.model.kept - 1;
    this.fields.leaf.parentElement.hidden = !this.model.views.some(([, leaf]) => leaf);
  }

  open() {
    this.chooseModel();
    this.filterBy(new URLSearchParams(this.model.opening ? [this.model.opening.slice(0, 2)] : []));
  }

  // An address names a model, and then any of a conversation, its arms and some filters.
  follow() {
    const isLinked = new URLSearchParams(location.hash.slice(1)).has("model");
    const wanted = new URLSearchParams((isLinked ? location.hash : (history.state ?? "")).slice(1));
    if (this.index.models[wanted.get("model")]) {
      this.fields.model.selectedIndex = wanted.get("model");
      const shown = wanted.getAll("arm");
      this.hiddenArms = new Set(Object.keys(this.index.arms).filter((arm) => shown.length && !shown.includes(arm)));
      this.chooseModel();
      this.filterBy(wanted);
      if (wanted.has("block")) this.goTo(Number(wanted.get("block")) || 0, Number(wanted.get("leaf")));
    } else if (!this.model) this.open();
    this.remember(isLinked ? this.address() : undefined);
    if (!isLinked) return;
    this.drawn.then(() => {
      const marked = wanted.has("turn") && document.querySelector(`#block .turn-${Number(wanted.get("turn")) || 0} td:last-child .parting`);
      marked ? reveal(marked, "center") : reveal(document.getElementById("transcripts"));
    });
  }

  remember(address) {
    history.replaceState(this.address(), "", address);
  }

  address(arm) {
    const [block, leaf] = this.model.views[this.view];
    const wanted = new URLSearchParams({ model: this.fields.model.selectedIndex, block, ...(leaf && { leaf }) });
    const shown = this.hiddenArms.size ? Object.keys(this.index.arms).filter((each) => !this.hiddenArms.has(each)) : [];
    for (const each of arm ? [arm] : shown) wanted.append("arm", each);
    for (const menu of this.menus) if (menu.value) wanted.append(menu.name, menu.value);
    return `#${wanted}`;
  }

  filterBy(wanted) {
    for (const menu of this.menus) {
      menu.selectedIndex = Math.max(0, [...menu.options].findIndex(({ value }) => value === wanted.get(menu.name)));
    }
    this.refilter();
  }

  passing(menus) {
    const sets = menus.filter((menu) => menu.value).map((menu) => new Set(menu.selectedOptions[0].views));
    return [...this.model.views.keys()].filter((view) => sets.every((set) => set.has(view)));
  }

  // The reader stays where they were if that still matches, and otherwise moves to the next match.
  refilter() {
    for (const menu of this.menus) {
      const others = new Set(this.passing(this.menus.filter((other) => other !== menu)));
      for (const option of [...menu.options].slice(1)) {
        const count = option.views.filter((view) => others.has(view)).length;
        option.textContent = spelledOut(`${option.value} (${counted(count)})`);
      }
    }
    this.matching = this.passing(this.menus);
    this.fields.clear.ariaDisabled = !this.menus.some((menu) => menu.value);
    this.show(this.matching.find((view) => view >= this.view) ?? this.matching.at(-1) ?? this.view);
  }

  goTo(number, leaf) {
    const { views, kept } = this.model;
    const block = Math.min(Math.max(Math.round(number), 0), kept - 1);
    const within = [...views.keys()].filter((view) => views[view][0] === block);
    const named = within.find((view) => views[view][1] === leaf);
    this.view = named ?? within.find((view) => this.matching.includes(view)) ?? within[0];
    this.matching.includes(this.view) || !this.matching.length ? this.show(this.view) : this.filterBy(new URLSearchParams());
  }

  show(view) {
    this.view = view;
    [this.fields.block.value, this.fields.leaf.value] = this.model.views[view];
    // A button that was truly disabled would drop the focus.
    this.fields.previous.ariaDisabled = !(this.matching[0] < view);
    this.fields.next.ariaDisabled = !(this.matching.at(-1) > view);
    this.drawn = this.load(++this.draws);
  }

  async load(draw) {
    const { model, index } = this;
    const [number, leaf] = model.views[this.view];
    const id = `part-${model.firstPart + Math.floor(number / index.blocksInAPart)}`;
    if (this.part?.id !== id) this.part = { id, blocks: unpack(id) };
    const block = (await this.part.blocks)[number % index.blocksInAPart];
    if (draw !== this.draws) return; // a later choice has overtaken this one
    const view = new View(index, model, block, leaf);
    this.offerArms(view);
    this.draw(view);
    this.describe(block, number, leaf);
  }

  offerArms(view) {
    const boxes = view.arms.map((arm) => {
      const onchange = ({ target }) => {
        this.hiddenArms[target.checked ? "delete" : "add"](arm);
        this.draw(view);
      };
      const checked = !this.hiddenArms.has(arm);
      return make("label", {}, make("input", { type: "checkbox", checked, onchange }), arm);
    });
    this.fields.arms.replaceChildren(this.fields.arms.firstElementChild, ...boxes);
  }

  draw(view) {
    const arms = view.arms.filter((arm) => !this.hiddenArms.has(arm));
    const trunk = document.getElementById("trunk");
    const boxes = () => document.querySelectorAll("#transcripts .said");
    boxes().forEach((box) => scrollers.unobserve(box));
    trunk.hidden = !view.trunkTurns.length || !this.matching.length;
    trunk.lastElementChild.replaceChildren(...view.trunk(view.arms.length ? arms : Object.keys(view.block.arms)));
    const empty = view.arms.length ? "Choose an arm." : "This block asked only for the model's belief.";
    const table = arms.length ? view.table(arms, (arm) => this.address(arm)) : empty;
    document.getElementById("block").replaceChildren(this.matching.length ? table : "");
    boxes().forEach((box) => scrollers.observe(box));
    document.getElementById("link").href = this.address();
  }

  describe({ cue: [name, family] }, number, leaf) {
    const { kept, played, opening } = this.model;
    const place = `${counted(this.matching.indexOf(this.view) + 1)} of ${counted(this.matching.length)}`;
    const sentences = [
      `Block ${number}.${leaf ? ` Leaf ${leaf}.` : ""} It is ${place}.`,
      `Cue: ${name}${family ? `, of the family ${family}` : ""}.`,
      opening && this.fields[opening[0]].value === opening[1] && `These were picked because ${opening[2]}. Any one of them may be chance.`,
      kept < played && `To keep it small, this page holds the first ${kept} of ${played} blocks; gyges export gives them all.`,
    ];
    const about = this.matching.length ? sentences.filter(Boolean).join(" ") : "Nothing matches all of these filters.";
    document.getElementById("about-block").textContent = spelledOut(about);
  }
}

if (document.getElementById("transcript-index")) {
  unpack("transcript-index").then((index) => new Browser(index, document.getElementById("chooser")));
}
