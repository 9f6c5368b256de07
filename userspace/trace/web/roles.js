// SPDX-License-Identifier: GPL-2.0-only
// Node shapes and the legend of the replay page. Roles differ in shape as well as in colour.
"use strict";

/** @type {Record<string, (radius: number) => string>} */
const roleShapes = {
	idle: r => buildCircle(0.95 * r),
	candidate: r => buildPolygon(4, [1.3 * r]),
	holder: r => buildPolygon(6, [1.15 * r], 0.5),
	relay: r => buildPolygon(4, [1.2 * r], 0.5),
	defeated: r => buildCircle(0.8 * r),
	leader: r => buildPolygon(20, [1.45 * r, 1.05 * r]),
	follower: r => buildCircle(r),
	crashed: r => buildCross({ x: 0, y: 0 }, r),
};

/** @param {string} role @param {number} radius */
function buildRoleShape(role, radius) {
	return (roleShapes[role] ?? buildCircle)(radius);
}

/** @param {string} role */
function getRoleName(role) {
	return role === "holder" ? "token holder" : role;
}

/**
 * Draws the clock face that marks a pending timer.
 * @param {Element} parent @param {Point} center @param {number} r
 */
function drawTimerBadge(parent, center, r) {
	const badge = addSvg(parent, "g",
		{ class: "timer", transform: `translate(${formatPoint(center)})`, "stroke-width": r / 4 });

	addSvg(badge, "circle", { r });
	addSvg(badge, "path", { d: `M0 ${-0.65 * r}V0H${0.5 * r}` });
}

/**
 * Lists only the roles, message types and marks that occur in the timeline.
 * @param {Element} parent @param {Timeline} timeline
 */
function drawLegend(parent, { ticks, transmissions, styleByType }) {
	const legend = addHtml(parent, "ul", { class: "legend" }), origin = { x: 0, y: 0 };
	const states = [...collectNodeStates(ticks)];

	/** @param {string} name @param {Attributes} attributes */
	function addEntry(name, attributes) {
		const item = addHtml(legend, "li");
		const icon = addSvg(item, "svg", { viewBox: "-16 -16 32 32", ...attributes });

		addHtml(item, "span", {}, name);
		return icon;
	}

	for (const role of Object.keys(roleShapes).filter(role => states.some(state => state.role === role)))
		addSvg(addEntry(getRoleName(role), { class: `node ${role}` }), "path",
			{ d: buildRoleShape(role, 10) });
	if (states.some(getDeadline))
		drawTimerBadge(addEntry("timer", {}), origin, 9);
	if (states.some(state => state.parent >= 0))
		addSvg(addEntry("to parent", {}), "path", { class: "tree", d: "M-13 0H13" });
	if (states.some(state => state.part))
		addSvg(addEntry("partitioned", {}), "circle", { class: "part s1", r: 13 });
	if (ticks.some(tick => tick.steps.some(step => step.step.endsWith("_edge"))))
		addSvg(addEntry("absent edge", {}), "path", { class: "absent-edge", d: "M-15 0H15" });
	for (const [type, style] of styleByType) {
		const icon = addEntry(type, { class: "wire", style, viewBox: "-26 -16 52 32" });

		addSvg(icon, "path", { class: "line", d: "M-25 0H16" });
		addSvg(icon, "path", { class: "head", d: buildArrowhead({ x: 25, y: 0 }, 0, 13) });
	}
	for (const [delivery, name] of [["lost", "lost"], ["missed", "not delivered"]]) {
		if (transmissions.some(transmission => transmission.delivery === delivery))
			addSvg(addEntry(name, {}), "path", { class: delivery, d: buildCross(origin, 7) });
	}
}
