// SPDX-License-Identifier: GPL-2.0-only
// DOM, SVG and formatting helpers of the replay and plot pages. Strings are inserted only as text
// nodes or attribute values, so trace data cannot inject markup.
"use strict";

/** @typedef {{x: number, y: number}} Point */
/** @typedef {Record<string, string | number>} Attributes */

/**
 * @template {Element} T
 * @param {Element} parent @param {T} child @param {Attributes} attributes @param {string} text
 */
function appendElement(parent, child, attributes, text) {
	for (const [name, value] of Object.entries(attributes))
		child.setAttribute(name, String(value));
	child.textContent = text;
	return parent.appendChild(child);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Element} parent @param {Tag} tag @param {Attributes} attributes
 */
function addHtml(parent, tag, attributes = {}, text = "") {
	return appendElement(parent, document.createElement(tag), attributes, text);
}

/** @param {Element} parent @param {string} tag @param {Attributes} attributes */
function addSvg(parent, tag, attributes = {}, text = "") {
	const child = document.createElementNS("http://www.w3.org/2000/svg", tag);

	return appendElement(parent, child, attributes, text);
}

/**
 * Parses the JSON Lines that the tool embedded in the element #data.
 * @returns {any[]}
 */
function readPageData() {
	const text = document.getElementById("data")?.textContent ?? "";

	return text.trim().split("\n").map(line => JSON.parse(line));
}

/**
 * Groups `items` by key, in the order of first appearance.
 * @template Item, Key
 * @param {Item[]} items @param {(item: Item) => Key} getKey
 */
function groupBy(items, getKey) {
	/** @type {Map<Key, Item[]>} */
	const groups = new Map();

	for (const item of items) {
		const key = getKey(item), group = groups.get(key) ?? [];

		group.push(item);
		groups.set(key, group);
	}
	return groups;
}

/** @param {string} key @param {() => void} action */
function addKeyAction(key, action) {
	addEventListener("keydown", event => {
		if (event.key !== key || event.altKey || event.ctrlKey || event.metaKey)
			return;
		event.preventDefault();
		action();
	});
}

/** @param {Point} point */
function formatPoint({ x, y }) {
	return `${x.toFixed(1)} ${y.toFixed(1)}`;
}

/** @param {Point[]} points */
function buildPolyline(points) {
	return "M" + points.map(formatPoint).join("L");
}

/**
 * Returns the path of a polygon centred on the origin. The vertices cycle through `radii`. The
 * first points up, unless `rotation` (in vertices) moves it clockwise.
 * @param {number} vertexCount @param {number[]} radii
 */
function buildPolygon(vertexCount, radii, rotation = 0) {
	return buildPolyline(Array.from({ length: vertexCount }, (_, i) => {
		const angle = 2 * Math.PI * (i + rotation) / vertexCount, radius = radii[i % radii.length];

		return { x: radius * Math.sin(angle), y: -radius * Math.cos(angle) };
	})) + "Z";
}

/** @param {number} r */
function buildCircle(r) {
	return `M${-r} 0a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0Z`;
}

/** @param {Point} center @param {number} r */
function buildCross({ x, y }, r) {
	return `M${x - r} ${y - r}l${2 * r} ${2 * r}m0 ${-2 * r}l${-2 * r} ${2 * r}`;
}

const numberFormat = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });

/** @param {number} value */
function formatNumber(value) {
	return numberFormat.format(value);
}

/** @param {number} count @param {string} noun */
function formatCount(count, noun) {
	return `${formatNumber(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * Returns "a, b and c", or "a, b and 5 more" if there are more than `maxCount` items.
 * @param {(string | number)[]} items @param {number} maxCount
 */
function formatList(items, maxCount) {
	const shown = items.length > maxCount ?
		[...items.slice(0, maxCount - 1), `${formatNumber(items.length - maxCount + 1)} more`] : items;

	return shown.length > 1 ? `${shown.slice(0, -1).join(", ")} and ${shown[shown.length - 1]}` :
		shown.join("");
}

/** @param {number} ns */
function formatTime(ns) {
	if (ns >= 1e9)
		return `${formatNumber(ns / 1e9)} s`;
	return ns >= 1e6 ? `${formatNumber(ns / 1e6)} ms` : `${formatNumber(ns / 1e3)} µs`;
}

/** @param {string} title @param {string} subtitle @param {string[]} details */
function drawHeading(title, subtitle, details) {
	const heading = addHtml(document.body, "header"), root = document.documentElement;

	root.classList.toggle("dark", matchMedia("(prefers-color-scheme: dark)").matches);
	document.title = `${title} · ringnl`;
	addHtml(heading, "h1", {}, title);
	addHtml(heading, "p", { class: "subtitle" }, subtitle);
	addHtml(heading, "p", { id: "details" }, details.join(" · "));
	addHtml(heading, "button", { id: "theme" }, "Light / dark").onclick =
		() => root.classList.toggle("dark");
}
