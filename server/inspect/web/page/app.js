// Joins the parts of the page: the views, the console and the scenarios.
//
// A view is an object in views/. It has a title, its chapter and source file, a scenario, and
//
//   load(link, state)   which asks the server for a model; the views of a key share loadKey
//   draw(model, tools)  which returns elements
//   extras(page)        if it draws more than a page: what decides which more

import { disconnect, startConsole, viewer } from "./console.js";
import { redraw } from "./diff.js";
import { $, facts, h, note } from "./dom.js";
import { Player } from "./scenario.js";
import { asTyped, bare, split, toText } from "./text.js";
import views from "./views/all.js";

// What is looked at. Any may be missing. key, find, from, slot, inside and rounds are INSPECT's
// options; pins are keys for the slot map.
let state = {};
let topic; // the view that is chosen
let shown = {}; // what the picture was drawn from: view, model, json, subject
let trail = []; // where the earlier pages start
let latest; // of the loads, so that an old one cannot overtake it
let timer = 0;
let polled = false; // whether a poll made the marks

const player = new Player(look);

const typedAs = (option) => (option === undefined ? "" : asTyped(option));

function look(newState) {
  [state, trail] = [newState, []];
  for (const name of ["key", "find", "from", "slot"]) $(name).value = typedAs(state[name]);
  $("inside").checked = Boolean(state.inside);
  return refresh(true);
}

function paging(count) {
  const given = (name) => (state[name] === undefined ? [] : [name.toUpperCase(), state[name]]);
  return ["COUNT", count, ...given("from"), ...given("find"), ...(topic.load ? given("slot") : state.inside ? ["INSIDE"] : [])];
}

// A key is drawn by whichever view suits its encoding now.
async function loadKey(view, again = true) {
  if (state.key === undefined) return { view: topic };
  const model = await viewer.inspect("KEY", state.key, ...paging(view.count ?? 16));
  const suits = views[model.layout] ?? topic;
  return suits.count !== view.count && again ? loadKey(suits, false) : { view: suits, model };
}

async function load() {
  try {
    if (topic.load) return { view: topic, model: await topic.load(viewer, { ...state, paging }) };
    return await loadKey(shown.view?.load ? topic : (shown.view ?? topic));
  } catch (error) {
    return { view: topic, error: error.message };
  }
}

// refresh draws the picture anew, and returns what it has loaded. A command that changes nothing clears
// the marks, unless a poll made them: that may have been quicker to show the command's own work.
async function refresh(asked) {
  clearTimeout(timer);
  const loading = (latest = load());
  const { view, model, error } = await loading;
  if (loading !== latest) return latest;
  const json = JSON.stringify([view.title, model, error]);
  if (asked || json !== shown.json) {
    const marked = show({ view, model, error, json }, !asked || polled);
    polled = !asked && (marked || polled);
  }
  // After a refusal it waits for a command, rather than fill ACL LOG.
  if (!/^(NOPERM|NOAUTH|DENIED|ERR)/.test(error)) timer = setTimeout(poll, view.pace?.(model) ?? 1000);
  return loading;
}

function poll() {
  if ($("live").checked && !document.hidden) refresh(false);
  else timer = setTimeout(poll, 1000);
}

// show returns false if the marks have been kept.
function show({ view, model, error, json }, keeps) {
  if (view !== topic && !player.active) choose(view);
  const page = model?.value ?? model?.dict ?? {};
  // Only pictures of the same part of the same thing are compared: what comes into sight is not new.
  const part = [String((view.finds ? page.from : state.from) ?? 0), Boolean(state.inside), view.extras?.(page)];
  const subject = !error && JSON.stringify([topic.load ? topic.title : model?.name, model?.slot, model?.db, part]);
  const counts = redraw($("stage"), picture(view, model, error), { compares: subject && subject === shown.subject, keeps });
  shown = { view, model, error, json, subject, page, topic };
  if (counts) $("difference").replaceChildren(...Object.entries(counts).filter(([, n]) => n).map(([mark, n]) => h(`span.${mark}`, `${n} ${mark}`)));
  for (const name of ["title", "about", "chapter", "source"]) $(name).textContent = view[name];
  offerControls(view, model, page);
  return Boolean(counts);
}

function offerControls(view, model, page) {
  const inside = state.inside ? (views[{ zset: "skiplist", list: "quicklist" }[model?.type]] ?? view).inside : view.inside;
  const offered = { key: !topic.load, slot: topic.load && (model?.slot ?? state.slot) !== undefined, find: view.finds, from: page.from ?? state.from, inside };
  for (const [name, wanted] of Object.entries(offered)) $(name).closest("label").hidden = !wanted;
  $("inside-name").textContent = inside ?? "";
  $("from").placeholder = page.from ?? "";
  $("controls").hidden = !offered.key && !view.finds;
  const first = !page.from || /^0(-0)?$/.test(page.from);
  $("previous").hidden = $("next").hidden = first && !page.next;
  $("previous").ariaDisabled = first;
  $("next").ariaDisabled = !page.next;
}

const innerWidthOf = (box) => box.clientWidth - 2 * parseFloat(getComputedStyle(box).paddingLeft) - 1;

function picture(view, model, error) {
  if (error) return h(".empty", h("p.error", error), error.startsWith("NOAUTH") && note("Log in from the console: AUTH password, or AUTH user password."));
  const tools = { state, width: innerWidthOf($("stage")), look: (changes) => look({ key: state.key, ...changes }) };
  if (topic.load) return view.draw(model, tools);
  if (!model) return h(".empty", note("Play the scenario, name a key, or type a command in the console."));
  if (!model.value) return h(".empty", note("There is no key ", h("code", bare(model.name)), "."));
  tools.facts = (more) => facts({
    type: model.type, encoding: model.encoding, ...more, "timed fields": model.timedFields, expired: model.expired ? "not yet removed" : undefined,
  });
  return view.draw(model.value, tools);
}

function choose(view) {
  topic = view;
  const id = Object.keys(views).find((name) => views[name] === view);
  history.replaceState(null, "", `#${id}`);
  for (const link of $("topics").children) link.ariaCurrent = link.hash === `#${id}` ? "page" : null;
  centreTopic();
  player.offer(view.scenario);
}

function centreTopic() {
  const current = $("topics").querySelector("[aria-current]");
  $("topics").scrollLeft = current.offsetLeft - $("topics").offsetLeft - ($("topics").clientWidth - current.clientWidth) / 2;
}

function open() {
  player.leave();
  choose(Object.hasOwn(views, location.hash.slice(1)) ? views[location.hash.slice(1)] : views.skiplist);
  $("main").scrollTop = 0;
  look({});
}

// firstKey asks where a command has its key. Only some, such as EVAL and XREAD, need all their arguments for that.
async function firstKey(args, name, second) {
  const [{ items = [] }] = await viewer.send(["COMMAND", "INFO", `${name}|${second}`, name]);
  const [, , flags, place] = items.find((spec) => spec.items)?.items ?? [];
  const position = place && Number(toText(place.bytes));
  if (position) return args[position];
  if (flags?.items.some((flag) => toText(flag.bytes) === "movablekeys")) return (await viewer.send(["COMMAND", "GETKEYS", ...args]))[0].items?.[0]?.bytes;
}

// aimOf is the state that shows a command's key, and the member that it asks about. Not every command has one.
async function aimOf(args) {
  const [name, second = ""] = args.slice(0, 2).map((arg) => toText(arg).toLowerCase());
  if ((topic.load && !topic.finds) || name === "auth" || name === "hello") return;
  const key = await firstKey(args, name, second);
  if (!key) return;
  if (topic.load) return { find: key };
  const find = /^(z(rev)?rank|zscore|hget|hexists|sismember)$/.test(name) ? args[2] : undefined;
  return { ...(isShown(key) && { inside: state.inside, from: find ? undefined : state.from }), key, find };
}

const isShown = (key) => state.key !== undefined && typedAs(key) === typedAs(state.key);

// follow draws a typed command's key before the command runs, so that there is something to compare with, and after.
function follow(args) {
  const aimed = aimOf(args);
  return {
    before: () => aimed.then((aim) => aim?.key && !isShown(aim.key) && look(aim)),
    async after() {
      const aim = await aimed;
      await (aim ? look(aim) : refresh(true));
      // On a small screen the picture may be below the fold, but a scenario's caption must stay in sight.
      if (!player.active) $("stage").scrollIntoView({ block: "nearest" });
    },
  };
}

function turnTo(from) {
  const kept = trail;
  look({ ...state, from });
  trail = kept;
}

$("controls").onsubmit = $("inside").onchange = (event) => {
  event.preventDefault();
  const typed = (name) => {
    const words = split($(name).value);
    return words?.length <= 1 ? words[0] : $(name).value;
  };
  // What has just been edited wins over what contradicts it.
  const edited = (name) => $(name).value !== typedAs(state[name]);
  const stays = edited("from") || !(event.type === "change" || ["key", "find", "slot"].some(edited));
  const slot = edited("find") ? undefined : typed("slot");
  look({ key: typed("key"), find: slot ? undefined : typed("find"), slot, from: stays ? typed("from") : undefined, inside: $("inside").checked });
};
$("next").onclick = () => shown.page.next && (trail.push(shown.page.from), turnTo(shown.page.next));
$("previous").onclick = () => turnTo(trail.pop() ?? (shown.view.finds ? Math.max(shown.page.from - shown.view.count, 0) : 0));

$("topics").append(...Object.entries(views).map(([id, view]) => h("a", { href: `#${id}` }, view.title)));
addEventListener("hashchange", open);
addEventListener("resize", () => (centreTopic(), shown.topic === topic && show(shown, true)));
// A page that is left may be kept for the Back button, and would keep its clients too.
addEventListener("pagehide", () => (player.leave(), disconnect()));
startConsole({ beforeSwitch: () => player.leave(), onCommand: follow });
open();
