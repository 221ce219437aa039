// SPDX-License-Identifier: GPL-2.0
// Zoom and search for the picture of flamegraph.c, which has this file built in.
// Each view is drawn anew from the whole tree, so no frame is too small to be found.
'use strict';

const MARGIN = 12, TOP = 64, ROW = 18, LETTER_WIDTH = 6.7, MIN_WIDTH = 2, MAX_BOXES = 8000;
// Narrow siblings share boxes of about this width, and a click spreads one out.
const GROUP_WIDTH = 24;
const svg = document.documentElement;
const byId = id => document.getElementById(id);
const lines = id => byId(id).textContent.split('\n').slice(0, -1);

const functions = lines('names').map(line => line.split('\t')).map(([kind, color, name, short]) =>
	({ kind, color: '#' + color, name, abridged: short || name }));

// Nodes are numbers, parents first. Those from n up to end[n] are n and its descendants.
const stacks = lines('stacks').map(line => line.split(' ').map(Number));
const size = stacks.reduce((sum, stack) => sum + stack.length - 3, 0);
const [func, parent, depth, end] = [0, 0, 0, 0].map(() => new Int32Array(size));
const [samples, period, matched] = [0, 0, 0].map(() => new Float64Array(size));

function readTree() {
	const path = [];
	let n = -1;

	for (const stack of stacks.splice(0)) {
		path.length = stack[0];
		for (const id of stack.slice(1, -2)) {
			func[++n] = id;
			parent[n] = path.at(-1) ?? 0;
			depth[n] = path.push(n) - 1;
		}
		[samples[path.at(-1)], period[path.at(-1)]] = stack.slice(-2);
	}
	for (; n > 0; n--) {
		end[n] ||= n + 1;
		end[parent[n]] ||= end[n];
		samples[parent[n]] += samples[n];
		period[parent[n]] += period[n];
	}
}

// A span is one node, or several siblings in a row. The view is one, and so is each box.
const spanOf = n => ({ from: n, to: end[n] });
const isGroup = span => span.to !== end[span.from];
let view;

function sum(values, span) {
	let total = 0;

	for (let n = span.from; n < span.to; n = end[n])
		total += values[n];
	return total;
}

const percent = (part, whole) => {
	const share = 100 * part / whole;

	return (share && share < 0.01 ? share.toPrecision(1) : share.toFixed(2)) + '%';
};

function describe(box) {
	const { kind, name } = functions[func[box.from]];
	const count = sum(samples, box), total = sum(period, box);
	const figures = [count + (count === 1 ? ' sample' : ' samples')];

	if (byId('names').dataset.unit === 'ns')
		figures.push(total >= 1e9 ? (total / 1e9).toFixed(3) + ' s' :
					    (total / 1e6).toFixed(3) + ' ms');
	else if (total !== count)
		figures.push(total + ' events');
	figures.push(percent(total, period[0]));
	if (isGroup(box))
		return `${name} and others (${figures.join(', ')})`;
	return `${name} (${(box.from ? [kind, ...figures] : figures).join(', ')})`;
}

function layOut(width, minWidth) {
	const scale = width / sum(period, view), boxes = [], todo = [{ ...view, x: MARGIN }];

	for (let n = view.from; n;) {
		n = parent[n];
		boxes.push({ ...spanOf(n), x: MARGIN, width, isAbove: true });
	}
	while (todo.length) {
		let { from, to, x } = todo.pop(), group = null;

		for (let n = from; n < to; x += period[n] * scale, n = end[n]) {
			const box = { ...spanOf(n), x, width: period[n] * scale };

			if (box.width >= minWidth) {
				group = null;
				boxes.push(box);
				todo.push({ from: n + 1, to: end[n], x });
			} else if (group && group.width < GROUP_WIDTH) {
				group.to = box.to;
				group.width += box.width;
			} else {
				boxes.push(group = { ...box, isNarrow: true });
			}
		}
	}
	// A match stays in sight however small it is.
	return boxes.filter(box => box.width >= 1 || sum(matched, box));
}

function add(to, tag, attributes, text = '', namespace = svg.namespaceURI) {
	const element = to.appendChild(document.createElementNS(namespace, tag));

	for (const name in attributes)
		element.setAttribute(name, attributes[name]);
	element.textContent = text;
	return element;
}

function drawBox(to, box) {
	const { name, abridged, color, matches } = functions[func[box.from]];
	const y = TOP + depth[box.from] * ROW, room = Math.floor((box.width - 6) / LETTER_WIDTH);
	const g = add(to, 'g', box.isAbove ? { class: 'above' } : {});
	const isMatch = box.isNarrow ? sum(matched, box) : matches && box.from;

	g.box = box;
	add(g, 'title', {}, describe(box));
	add(g, 'rect', {
		x: box.x, y, width: Math.max(box.width - 0.5, isMatch ? 2 : 0), height: ROW - 1,
		fill: color, class: (box.isNarrow ? 'narrow' : '') + (isMatch ? ' match' : ''),
	});
	if (room >= 3 && !box.isNarrow) {
		const label = name.length <= room ? name : abridged.length <= room ? abridged :
			      abridged.replace(/^.*(::|\)\.)(?=.)/, '');
		const letters = [...label.slice(0, 2 * room + 2)];

		add(g, 'text', { x: box.x + 3, y: y + ROW - 5 },
		    letters.length > room ? letters.slice(0, room - 1).join('') + '\u2026' : label);
	}
}

function draw() {
	const width = Math.max(svg.clientWidth - 2 * MARGIN, 100);
	const picture = document.createDocumentFragment();
	let boxes, minWidth = MIN_WIDTH, rows = 0;

	while ((boxes = layOut(width, minWidth)).length > MAX_BOXES && minWidth < 32)
		minWidth *= 2;
	// Matches that had to be widened come last, so that nothing covers them.
	for (const box of boxes.sort((a, b) => (a.width < 2) - (b.width < 2))) {
		drawBox(picture, box);
		rows = Math.max(rows, depth[box.from] + 1);
	}
	byId('boxes').replaceChildren(picture);
	svg.setAttribute('height', Math.max(TOP + (rows + 3) * ROW, innerHeight));
	byId('reset').hidden = !view.from;
	byId('matched').textContent = !byId('search').value ? '' :
		`Matched: ${percent(matched[0], period[0])}` +
		(view.from ? `, ${percent(matchedInView(), sum(period, view))} of this view` : '');
	placeControls();
}

function matchedInView() {
	for (let n = parent[view.from]; n; n = parent[n]) {
		if (functions[func[n]].matches)
			return sum(period, view);
	}
	return sum(matched, view);
}

function zoom(span) {
	view = { from: span.from, to: span.to };
	draw();
}

// As text first, because names like "[cut]", "operator()" and "(*T).f" are what people paste.
function search(text) {
	let pattern = null;

	try {
		if (!/^\[.*\]$/.test(text) && !functions.some(f => f.name?.includes(text)))
			pattern = new RegExp(text);
	} catch {}
	byId('search').value = text;
	for (const f of functions.slice(1))
		f.matches = text && (f.name.includes(text) || pattern?.test(f.name));
	// A stack counts once, however many of its frames match.
	matched.fill(0);
	for (let n = size - 1; n > 0; n--) {
		if (functions[func[n]].matches)
			matched[n] = period[n];
		matched[parent[n]] += matched[n];
	}
	draw();
}

// SVG has no "position: fixed".
function placeControls() {
	byId('controls').setAttribute('y', scrollY);
	byId('controls').setAttribute('height', innerHeight);
}

function addControls() {
	const html = (to, tag, attributes, text) =>
		add(to, tag, attributes, text, 'http://www.w3.org/1999/xhtml');
	const controls = add(svg, 'foreignObject', { id: 'controls', width: '100%' });
	const bar = html(controls, 'div', { id: 'bar' });

	add(svg, 'style', {}, `
		#boxes g { cursor: pointer }
		#boxes g:hover rect { stroke: #1c1e21 }
		.above rect { fill-opacity: 0.45 }
		.narrow { fill: #e4e6ea }
		.match { fill: #d77cf2 }
		.narrow.match { fill: #a93fd1 }
		#controls { pointer-events: none; font: 12px sans-serif; color: #1c1e21 }
		#bar { position: absolute; top: 4px; right: 6px; padding: 6px; background: #fff;
		       border-radius: 4px; pointer-events: auto }
		#bar * { font: inherit; margin-left: 6px; padding: 3px 6px }
		#details { position: absolute; bottom: 0; left: 0; right: 0; padding: 6px 12px;
			   background: #f3f4f6; overflow-wrap: anywhere }
		#details:empty::before { content: 'Click a box to zoom, and press Esc to go back.';
					 color: #555b64 }`);
	html(bar, 'span', { id: 'matched' });
	html(bar, 'button', { id: 'reset' }, 'Reset zoom').onclick = () => zoom(spanOf(0));
	html(bar, 'input', { id: 'search', placeholder: 'Search: text or regex', size: 28 })
		.oninput = event => search(event.target.value);
	html(controls, 'div', { id: 'details' });
}

readTree();
addControls();
svg.removeAttribute('viewBox');
svg.setAttribute('width', '100%');
view = spanOf(0);
search(new URLSearchParams(location.search).get('s') ?? '');

// The box may be gone, if the picture has just been drawn anew.
const withBox = action => event => {
	const box = event.target.closest('g')?.box;

	if (box)
		action(box);
};

byId('boxes').onclick = withBox(zoom);
byId('boxes').onmouseover = withBox(box => byId('details').textContent = describe(box));
byId('boxes').onmouseout = () => byId('details').textContent = '';
addEventListener('scroll', placeControls);
addEventListener('resize', draw);
addEventListener('keydown', event => {
	if (event.key === 'Escape' && view.from) {
		zoom(spanOf(0));
	} else if (event.key === 'Escape') {
		search('');
	} else if (event.key === 'f' && (event.ctrlKey || event.metaKey)) {
		event.preventDefault();
		byId('search').select();
	}
});
