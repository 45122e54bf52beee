const $ = id => document.getElementById(id), KEY = 'cookbook.v1';
const esc = s => String(s ?? '').replace(/[&<>"]/g, c => ({'&':'&amp;','<':'&lt;','>':'&gt;','"':'&quot;'}[c]));
// recipes.json is the book; additions and edits are laid over it from this browser's storage.
const db = {own: {}, removed: [], favs: {}, serves: {}, ticks: {}, shop: {}, bought: {}, notes: {}};
try { Object.assign(db, JSON.parse(localStorage.getItem(KEY))) } catch {}
const save = () => localStorage.setItem(KEY, JSON.stringify(db));
let family = {}, loadFailed = false, recipe, step = 0, timerEnd = 0;
const filter = {q: '', cat: '', fav: false, max: '', sort: 'name'};
const all = () => Object.entries({...family, ...db.own}).filter(([id]) => !db.removed.includes(id)).map(([id, r]) => ({...r, id}));
const find = id => all().find(r => r.id === id), cats = () => [...new Set(all().map(r => r.category))].sort();
const serves = r => db.serves[r.id] || r.servings, plural = (n, w) => `${n} ${w}${n === 1 ? '' : 's'}`;
const amount = n => String(n < .1 ? +n.toPrecision(2) : +n.toFixed(2));
const line = (i, k = 1) => [i.amount ? amount(i.amount * k) + (i.upTo ? '–' + amount(i.upTo * k) : '') : '', i.unit, i.name].filter(Boolean).join(' ');
const FRACTIONS = {'½': '1/2', '¼': '1/4', '¾': '3/4', '⅓': '1/3', '⅔': '2/3', '⅛': '1/8'};
function parseIngredient(raw) {
  const text = raw.replace(/^[-•*]\s+/, '').replace(/[½¼¾⅓⅔⅛]/g, c => ' ' + FRACTIONS[c]).replace(/(\d),(\d{3})(?!\d)/g, '$1$2').trim();
  const m = text.match(/^(\d+\s+\d+\/[1-9]\d*|\d+\/[1-9]\d*|\d*[.,]?\d+)(?:\s*[-–]\s*(\d*\.?\d+))?\s*([^\d\s].*|(?<=\s)\d.*)$/);
  if (!m) return {amount: null, unit: '', name: text};
  const value = m[1].replace(',', '.').split(/\s+/).reduce((s, p) => { const [a, b = 1] = p.split('/'); return s + a / b }, 0);
  const u = m[3].match(/^(g|kg|mg|ml|cl|dl|l|tsp|tbsp|cups?|oz|lbs?|grams?|litres?|teaspoons?|tablespoons?)\.?\s+(.+)$/i);
  return {amount: value, ...(m[2] && {upTo: +m[2]}), unit: u ? u[1].toLowerCase() : '', name: u ? u[2] : m[3]};
}
const options = (list, v) => list.map(([k, t]) => `<option value="${k}"${k === v ? ' selected' : ''}>${t}</option>`).join('');
const favButton = r => `<button id="fav-${r.id}" data-do="fav" data-id="${r.id}" aria-pressed="${!!db.favs[r.id]}" aria-label="Favourite ${esc(r.name)}">${db.favs[r.id] ? '★ In favourites' : '☆ Favourite'}</button>`;
const tick = (r, key, html) => `<li><label><input type="checkbox" data-tick="${key}"${db.ticks[r.id]?.[key] ? ' checked' : ''}><span>${html}</span></label></li>`;
const ingredients = r => r.ingredients.map((i, n) => tick(r, 'i' + n, esc(line(i, serves(r) / r.servings)))).join('');
const shopLabel = r => db.shop[r.id] ? 'Remove from shopping list' : 'Add to shopping list';
function cards() {
  const words = filter.q.toLowerCase().split(/[\s,]+/).filter(Boolean);
  const list = all().filter(r => (!filter.cat || r.category === filter.cat) && (!filter.fav || db.favs[r.id]) && (!filter.max || r.minutes <= +filter.max) && words.every(w => [r.name, r.category, ...r.ingredients.map(i => i.name)].join(' ').toLowerCase().includes(w)))
    .sort((a, b) => (filter.sort === 'time' && a.minutes - b.minutes) || a.name.localeCompare(b.name));
  return list.length ? `<p class="dim" style="margin-top:16px">${plural(list.length, 'recipe')}</p><ul class="grid" style="clear:both">${list.map(r => `<li class="card"><span class="cat">${esc(r.category)}</span><h3><a href="#/recipe/${r.id}">${esc(r.name)}</a></h3><span>${r.minutes} min · Serves ${r.servings}</span><p class="dim">${esc(r.ingredients.map(i => i.name).join(', '))}</p>${favButton(r)}</li>`).join('')}</ul>` : '<p class="card" style="clear:both">No recipes match. <button data-do="reset">Clear search and filters</button></p>';
}
function home() {
  if (!cats().includes(filter.cat)) filter.cat = '';
  return `${loadFailed ? '<p class="err" role="alert">recipes.json could not be loaded. Check that it sits next to this page on your site.</p>' : ''}
  <div class="row"><input id="q" type="search" aria-label="Search by name or ingredient" placeholder="Search by name or ingredient" value="${esc(filter.q)}">
  <label for="max">Max minutes</label><input id="max" type="number" min="0" placeholder="Any" value="${esc(filter.max)}">
  <select id="sort" aria-label="Sort">${options([['name', 'Name A–Z'], ['time', 'Quickest first']], filter.sort)}</select></div>
  <div class="row chips">${['', ...cats()].map((c, n) => `<button id="cat${n}" data-do="cat" data-id="${esc(c)}" aria-pressed="${filter.cat === c}">${esc(c) || 'All'}</button>`).join('')}<button id="favs" data-do="favs" aria-pressed="${filter.fav}">★ Favourites only</button></div>
  <p class="dim" style="float:right;margin:6px 0 0 12px">Cooking time in all: <b>${all().reduce((s, r) => s + r.minutes, 0)} minutes</b></p><div id="cards">${cards()}</div><p><button data-do="export">Download all recipes</button> <span class="dim">Recipes you add are kept in this browser.</span></p>`;
}
const detail = r => `<span class="cat">${esc(r.category)}</span><h2 tabindex="-1">${esc(r.name)}</h2><div class="dim">${r.minutes} min · Written for ${plural(r.servings, 'serving')}</div>
  <div class="row"><a class="btn main" href="#/cook/${r.id}">Start cooking</a><button id="shop" data-do="shop">${shopLabel(r)}</button>${favButton(r)}<button data-do="print">Print</button><a class="btn" href="#/edit/${r.id}">Edit</a><button data-do="ask">Delete</button></div>
  <div class="cols"><section class="card"><h3>Ingredients</h3><div class="row"><label for="serves">Servings</label><button id="less" data-do="less" aria-label="Fewer servings">−</button><input id="serves" type="number" min="1" value="${serves(r)}"><button id="more" data-do="more" aria-label="More servings">+</button></div><div class="row"><button id="double" data-do="double">Double</button><button id="original" data-do="original">Reset servings</button></div><div class="err" id="serr" role="alert"></div><ul class="ticks" id="ings">${ingredients(r)}</ul></section>
  <section class="card"><h3>Method</h3><ol class="ticks">${r.steps.map((s, n) => tick(r, 's' + n, `<b>${n + 1}.</b> ${esc(s)}`)).join('')}</ol><div class="row"><button id="untick" data-do="untick">Clear ticks</button></div>
  <label for="note" class="dim">Our notes (saved as you type)</label><textarea id="note" rows="2" style="width:100%">${esc(db.notes[r.id])}</textarea></section></div>`;
const cook = r => `<a href="#/recipe/${r.id}">← Back to the recipe</a><h2 tabindex="-1">${esc(r.name)}</h2><div class="cols"><section class="card"><h3>Ingredients for ${serves(r)}</h3><ul class="ticks">${ingredients(r)}</ul></section>
  <section class="card"><span class="cat">Step ${step + 1} of ${r.steps.length}</span><p class="step">${esc(r.steps[step])}</p><div class="row"><button id="prev" data-do="prev"${step ? '' : ' disabled'}>Previous step</button>${step < r.steps.length - 1 ? '<button id="next" class="main" data-do="next">Next step</button>' : '<button id="next" class="main" data-do="finish">Finish cooking</button>'}</div>
  <div class="row" style="margin-top:28px"><label for="mins">Timer minutes</label><input id="mins" type="number" min="1" value="${r.minutes}"><button data-do="timer">Start timer</button></div></section></div>`;
function shopping() {
  const chosen = all().filter(r => db.shop[r.id]), items = new Map();
  for (const r of chosen) for (const i of r.ingredients) {
    const key = `${i.name.toLowerCase().replace(/s$/, '')}|${i.unit}`, it = items.get(key) || {name: i.name, unit: i.unit, amount: 0};
    it.amount += (i.upTo || i.amount || 0) * db.shop[r.id] / r.servings; items.set(key, it);
  }
  return '<h2 tabindex="-1">Shopping list</h2>' + (!chosen.length ? '<p class="card">Nothing here yet. Open a recipe and choose “Add to shopping list”.</p>' :
  `<div class="cols"><section class="card"><h3>For these recipes</h3>${chosen.map(r => `<div class="row" style="justify-content:space-between"><span><a href="#/recipe/${r.id}">${esc(r.name)}</a>, ${plural(db.shop[r.id], 'serving')}</span><button data-do="unshop" data-id="${r.id}" aria-label="Remove ${esc(r.name)}">Remove</button></div>`).join('')}<div class="row"><button data-do="print">Print</button><button data-do="empty">Clear list</button></div></section>
  <section class="card"><h3>To buy</h3><div class="row"><button class="main" data-do="copy">Copy shopping list</button><span id="copied" role="status"></span></div><ul class="ticks">${[...items.values()].sort((a, b) => a.name.localeCompare(b.name)).map(i => line(i)).map(t => `<li><label><input type="checkbox" data-buy="${esc(t)}"${db.bought[t] ? ' checked' : ''}><span>${esc(t)}</span></label></li>`).join('')}</ul></section></div>`);
}
function form(r) {
  const field = (id, label, v, attrs = '', area) => `<div><label for="${id}">${label}</label>${area ? `<textarea id="${id}" rows="5" aria-describedby="${id}-e" ${attrs}>${esc(v)}</textarea>` : `<input id="${id}" aria-describedby="${id}-e" value="${esc(v)}" ${attrs}>`}<div class="err" id="${id}-e"></div></div>`;
  return `<form class="card" novalidate><h2 tabindex="-1">${r ? 'Edit recipe' : 'Add a recipe'}</h2>${field('name', 'Name', r?.name)}<div class="three">${field('category', 'Category', r?.category, 'list="cats"')}${field('minutes', 'Minutes', r?.minutes, 'type="number" min="1"')}${field('servings', 'Servings', r?.servings, 'type="number" min="1"')}</div><datalist id="cats">${cats().map(c => `<option value="${esc(c)}">`).join('')}</datalist>
  ${field('ingredients', 'Ingredients, one to a line', r?.ingredients.map(i => line(i)).join('\n'), 'placeholder="200 g flour"', true)}${field('steps', 'Steps, one to a line', r?.steps.join('\n'), '', true)}<div class="row"><button class="main">Save recipe</button><a class="btn" href="#/${r ? 'recipe/' + r.id : ''}">Cancel</a></div></form>`;
}
function draw() {
  const [, page, id] = location.hash.split('/'), focus = document.activeElement?.id; recipe = find(id);
  $('view').innerHTML = page === 'new' ? form() : page === 'shopping' ? shopping() : recipe ? ({cook, edit: form}[page] || detail)(recipe) : home();
  const n = all().filter(r => db.shop[r.id]).length; $('shoplink').textContent = 'Shopping list' + (n ? ` (${plural(n, 'recipe')})` : '');
  document.title = (recipe ? recipe.name + ' · ' : '') + 'Our Family Cookbook'; if (focus) $(focus)?.focus();
}
function setServes(n) { db.serves[recipe.id] = n; if (db.shop[recipe.id]) db.shop[recipe.id] = n }
function clock() {
  $('timer').hidden = !timerEnd; if (!timerEnd) return; const s = Math.ceil((timerEnd - Date.now()) / 1000);
  if (s > 0) $('clock').textContent = `Timer: ${Math.floor(s / 60)}:${String(s % 60).padStart(2, '0')} left`;
  else if ($('clock').textContent !== 'Time’s up!') { $('clock').textContent = 'Time’s up!'; try { const a = new AudioContext(), o = a.createOscillator(); o.connect(a.destination); o.start(); o.stop(a.currentTime + 1) } catch {} }
}
async function copyText(text) {
  try { await navigator.clipboard.writeText(text); return true } catch {}
  const t = document.createElement('textarea'); t.value = text; document.body.append(t); t.select();
  const ok = document.execCommand('copy'); t.remove(); return ok;
}
const actions = {
  fav: id => db.favs[id] = !db.favs[id], cat: c => filter.cat = c, favs: () => filter.fav = !filter.fav,
  reset: () => Object.assign(filter, {q: '', cat: '', fav: false, max: ''}),
  less: () => setServes(Math.max(1, serves(recipe) - 1)), more: () => setServes(serves(recipe) + 1),
  double: () => setServes(serves(recipe) * 2), original: () => setServes(recipe.servings),
  async copy() { const text = ['Shopping list', ...[...document.querySelectorAll('[data-buy]')].map(b => `- ${b.dataset.buy}${b.checked ? ' (already got)' : ''}`)].join('\n'); $('copied').textContent = await copyText(text) ? 'Copied, ready to paste.' : 'The browser blocked copying.' },
  shop: () => db.shop[recipe.id] = db.shop[recipe.id] ? 0 : serves(recipe), unshop: id => delete db.shop[id], empty() { db.shop = {}; db.bought = {} },
  untick: () => delete db.ticks[recipe.id], prev: () => step--, next: () => step++, finish() { delete db.ticks[recipe.id]; location.hash = '#/recipe/' + recipe.id },
  print: () => print(), timer() { if (+$('mins').value > 0) { timerEnd = Date.now() + $('mins').value * 6e4; clock() } else $('mins').focus() }, stop() { timerEnd = 0; clock() },
  ask() { $('asktext').textContent = `Delete “${recipe.name}”?`; $('ask').showModal() }, keep: () => $('ask').close(),
  destroy() { $('ask').close(); db.removed.push(recipe.id); delete db.own[recipe.id]; location.hash = '#/' },
  export() { const a = document.createElement('a'); a.href = URL.createObjectURL(new Blob([JSON.stringify(all().map(({id, ...r}) => r), null, 2)], {type: 'application/json'})); a.download = 'recipes.json'; a.click() }
};
document.addEventListener('click', e => { const d = e.target.closest('[data-do]')?.dataset; if (!d) return; actions[d.do](d.id); save(); if (!['copy', 'timer', 'stop', 'ask', 'keep', 'print'].includes(d.do)) draw() });
document.addEventListener('input', ({target: t}) => {
  if (['q', 'max', 'sort'].includes(t.id)) { filter[t.id] = t.value; $('cards').innerHTML = cards() }
  if (t.id === 'serves') { const ok = Number.isInteger(+t.value) && t.value >= 1; if (ok) { setServes(+t.value); $('ings').innerHTML = ingredients(recipe) } $('serr').textContent = ok ? '' : `Enter a whole number, 1 or more. Showing amounts for ${serves(recipe)}.` }
  if (t.id === 'note') db.notes[recipe.id] = t.value;
  if (t.dataset.tick) (db.ticks[recipe.id] ||= {})[t.dataset.tick] = t.checked;
  if (t.dataset.buy) db.bought[t.dataset.buy] = t.checked;
  save();
});
document.addEventListener('submit', e => {
  e.preventDefault(); const v = id => $(id).value.trim(), lines = id => v(id).split('\n').map(s => s.trim()).filter(Boolean);
  const errors = {name: !v('name') ? 'Give the recipe a name.' : all().some(r => r.id !== recipe?.id && r.name.toLowerCase() === v('name').toLowerCase()) && 'There is already a recipe with this name.', category: !v('category') && 'Choose or type a category.', minutes: !(v('minutes') > 0) && 'Enter minutes above 0.', servings: !(v('servings') >= 1 && Number.isInteger(+v('servings'))) && 'Enter a whole number, 1 or more.', ingredients: !v('ingredients') && 'Add at least one ingredient.', steps: !v('steps') && 'Add at least one step.'};
  for (const k in errors) { $(k + '-e').textContent = errors[k] || ''; $(k).setAttribute('aria-invalid', !!errors[k]) }
  const bad = Object.keys(errors).find(k => errors[k]); if (bad) return $(bad).focus();
  const id = recipe?.id || slug(v('name'));
  db.removed = db.removed.filter(x => x !== id); if (!recipe) for (const k of ['favs', 'shop', 'notes']) delete db[k][id];
  const key = !recipe && find(id) && find(id).name.toLowerCase() !== v('name').toLowerCase() ? id + '-' + Math.random().toString(36).slice(2, 6) : id;
  db.own[key] = {name: v('name'), category: cats().find(c => c.toLowerCase() === v('category').toLowerCase()) || v('category'), minutes: +v('minutes'), servings: +v('servings'), ingredients: lines('ingredients').map(parseIngredient), steps: lines('steps').map(s => s.replace(/^\d+[.)]\s+/, ''))};
  delete db.serves[key]; delete db.ticks[key]; actions.reset(); save(); location.hash = '#/recipe/' + key;
});
const slug = s => encodeURIComponent(s.toLowerCase().replace(/\s+/g, '-'));
addEventListener('hashchange', () => { step = 0; draw(); scrollTo(0, 0); document.querySelector('h2')?.focus(); if (location.hash.startsWith('#/cook')) navigator.wakeLock?.request().catch(() => {}) });
setInterval(clock, 500);
fetch('recipes.json').then(r => r.json()).then(list => family = Object.fromEntries(list.map(r => [slug(r.name), r]))).catch(() => loadFailed = true).then(draw);
