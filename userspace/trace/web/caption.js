// SPDX-License-Identifier: GPL-2.0-only
// The caption of the replay page: what happened in the current tick, and to which nodes.
"use strict";

const CAPTION_MAX_DETAILED_LENGTH = 400; // in characters; beyond it, equal actions share a sentence
const CAPTION_MAX_ITEMS = 8;

/** @param {number[]} ids */
function formatNodes(ids) {
	return `${ids.length > 1 ? "Nodes" : "Node"} ${formatList(ids, CAPTION_MAX_ITEMS)}`;
}

/**
 * Returns the predicate of a step that changes a node, or "" for any other step.
 * @param {Step} step
 */
function describeChange(step) {
	/** @type {Record<string, string>} */
	const roles = { idle: "became idle", defeated: "was defeated", leader: "", follower: "" };

	switch (step.step) {
	case "begin":
		return "began";
	case "timer":
		return "timed out";
	case "role":
		return roles[step.role] ?? `became a ${getRoleName(step.role)}`;
	case "phase":
		return `entered phase ${step.phase}`;
	case "parent":
		return `took ${step.peer} as parent`;
	case "decide":
		return step.leader === step.node ? "won" : `accepted ${step.leader} as leader`;
	default:
		return "";
	}
}

/** @param {Step[]} steps of the subjects @param {string} predicate in the singular */
function formatSentence(steps, predicate) {
	const ids = [...new Set(steps.map(step => step.node))];

	return `${formatNodes(ids)} ${ids.length === 1 ? predicate : predicate.replace(/\bwas\b/, "were")
		.replace(/became a (token holder|\w+)/g, "became $1s")}.`;
}

/**
 * Returns one predicate for all steps of a node.
 * @param {Step[]} steps
 */
function describeNodeSteps(steps) {
	const predicates = [...groupBy(steps, step => step.message ?
		`${step.step === "send" ? "sent" : "received"} ${formatMessage(step.message)}` : describeChange(step))]
		.map(([text, group]) => !group[0].message ? text :
			`${text} ${group[0].step === "send" ? "to" : "from"} ` +
			formatList(group.map(step => step.peer), CAPTION_MAX_ITEMS));

	if (steps.every(step => step.step === "receive"))
		predicates.push("sent nothing");
	return formatList(predicates, CAPTION_MAX_ITEMS);
}

/**
 * Returns a sentence for each message type in `steps`, with its senders and receivers.
 * @param {Step[]} steps @param {string} kind @param {string} verb
 */
function summarizeMessages(steps, kind, verb) {
	return [...groupBy(steps.filter(step => step.step === kind), step => step.message.type)]
		.map(([type, group]) => `${type} ${verb}: ` + formatList(group.map(({ node, peer }) =>
			kind === "receive" ? `${peer}→${node}` : `${node}→${peer}`), CAPTION_MAX_ITEMS) + ".");
}

/** @param {Step[]} steps */
function summarizeSteps(steps) {
	const changes = [...groupBy(steps.filter(describeChange), describeChange)]
		.map(([predicate, group]) => formatSentence(group, predicate));

	return [...changes, ...summarizeMessages(steps, "send", "was sent"),
		...summarizeMessages(steps, "receive", "arrived")];
}

/**
 * Returns the predicate of a step that happens outside any attempt, or "" for any other step.
 * @param {Step} step
 */
function describeFault({ step, part, peer }) {
	/** @type {Record<string, string>} */
	const predicates = {
		crash: "crashed",
		restart: "restarted",
		partition: `lost contact with all nodes outside part ${part}`,
		heal: "regained contact with the other nodes",
		add_edge: `gained an edge to ${peer}`,
		remove_edge: `lost the edge to ${peer}`,
		resign: "stopped being the leader",
	};

	return predicates[step] ?? "";
}

/**
 * Returns a sentence for each kind of fault in `steps`.
 * @param {Step[]} steps
 */
function describeFaults(steps) {
	return [
		...[...groupBy(steps.filter(describeFault), describeFault)]
			.map(([predicate, group]) => formatSentence(group, predicate)),
		...[...groupBy(steps.filter(step => step.step === "void"), step => step.attempt).values()]
			.map(([{ node, attempt, text }]) =>
				`Node ${node} aborted ${attempt ? `attempt ${attempt}` : "discovery"}: ${text}.`),
		...summarizeMessages(steps, "lose", "was lost"),
	];
}

/**
 * Returns sentences that describe the steps of a tick, most important first.
 * @param {Tick} tick
 */
function describeTick({ steps }) {
	const actions = steps.filter(step =>
		step.step === "send" || step.step === "receive" || describeChange(step));
	const details = [...groupBy([...groupBy(actions, step => step.node).values()], describeNodeSteps)]
		.map(([predicate, groups]) => formatSentence(groups.flat(), predicate));
	const sentences = [...describeFaults(steps),
		...details.join(" ").length > CAPTION_MAX_DETAILED_LENGTH ? summarizeSteps(actions) : details];
	const idleIds = steps.filter(step => step.step === "round").map(step => step.node);

	return sentences.length || !idleIds.length ? sentences :
		[`${formatNodes(idleIds)} completed the round without a message.`];
}

/** @param {Outcome} outcome */
function describeOutcome({ step, text, leader, superpeers, final_leader, final_leaders = [], final_superpeers }) {
	if (step === "failure")
		return `The election failed: ${text}.`;
	if (superpeers && final_superpeers && `${final_superpeers}` !== `${superpeers}`)
		return `The superpeers were ${superpeers.join(", ")}, and are now ${final_superpeers.join(", ")}.`;
	if (superpeers)
		return `The superpeers are ${superpeers.join(", ")}.`;
	if (final_leaders.length > 1)
		return `${formatNodes(final_leaders)} are leaders at the same time.`;
	if (final_leader && final_leader !== leader)
		return `Node ${leader} was elected, and node ${final_leader} has replaced it.`;
	return `Node ${leader} is elected.`;
}

class CaptionView {
	/** @param {Element} parent @param {Timeline} timeline */
	constructor(parent, timeline) {
		this.timeline = timeline;
		this.paragraph = addHtml(parent, "p", { id: "description", "aria-live": "polite" });
		this.shownTick = -1;
	}

	/** @param {number} time in ticks */
	render(time) {
		const { ticks, outcome, truncation } = this.timeline, tickIndex = Math.floor(time);

		if (tickIndex === this.shownTick)
			return;
		this.shownTick = tickIndex;
		this.paragraph.textContent = "";
		if (tickIndex === ticks.length - 1)
			addHtml(this.paragraph, "strong", {},
				`${truncation ? "The replay stops here. After the omitted steps: " : ""}` +
				`${describeOutcome(outcome)} `);
		this.paragraph.append(describeTick(ticks[tickIndex]).join(" "));
	}
}
