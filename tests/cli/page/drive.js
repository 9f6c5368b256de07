// SPDX-License-Identifier: GPL-2.0-only
// Browser-side driver of tests/cli/page/run. Operates the controls of the page in each iframe, and
// prints what it displayed as a line "RESULT <json>".
"use strict";

const OVERFLOW_CHECK_INTERVAL = 8; // in steps: each check forces a layout

function readAll(page, selector, read) {
	return [...page.querySelectorAll(selector)].map(read);
}

function readSubpaths(page, selector) {
	return readAll(page, selector, path => path.getAttribute("d").split("M").slice(1)).flat();
}

// Returns the elements whose content is cut off, is covered or extends beyond the window.
function findOverflows(page) {
	const root = page.documentElement, ring = page.getElementById("ring").getBoundingClientRect();
	const captions = readAll(page, "#ring .node .variables", text => [text.parentNode, text.getBoundingClientRect()]);
	const isCovered = ([node, a]) => captions.some(([other, b]) => other !== node &&
		Math.abs(a.y - b.y) < a.height / 2 && Math.min(a.right, b.right) - Math.max(a.left, b.left) > a.height);

	return [
		...captions.some(isCovered) ? ["captions"] : [],
		...root.scrollWidth > root.clientWidth || root.scrollHeight > root.clientHeight ? ["page"] : [],
		...readAll(page, "#counters, #counters dl", element => element)
			.filter(element => element.scrollWidth > element.clientWidth).map(() => "counters"),
		...readAll(page, "#ring .caption, #ring .label", element => element.getBoundingClientRect())
			.filter(box => box.left < ring.left - 1 || box.right > ring.right + 1).map(() => "ring"),
	];
}

function readNodes(page) {
	return Object.fromEntries(readAll(page, "#ring .node", node => [node.dataset.id, {
		position: node.getAttribute("transform").match(/-?[0-9.]+/g).map(Number),
		variables: readAll(node, ".variables", text => text.textContent).join(" "),
		timer: node.querySelector(".timer") && node.querySelector(".deadline")?.textContent,
	}]));
}

function readWires(page) {
	const lines = readSubpaths(page, ".all-events .wire .line");

	return {
		distinctCount: new Set(lines).size,
		arrowheadCount: readSubpaths(page, ".all-events .wire .head").length,
		styles: readAll(page, ".all-events .wire .line", path => {
			const { stroke, strokeDasharray } = page.defaultView.getComputedStyle(path);

			return { type: path.parentNode.dataset.type, colour: stroke, pattern: strokeDasharray };
		}),
	};
}

function driveZoom(page, pressKey) {
	const readZoom = action => (action(), {
		width: Number(page.querySelector("#diagram .events").getAttribute("width")),
		labels: readAll(page, ".wire-labels text", text => text.textContent),
	});
	const wheel = new WheelEvent("wheel", { deltaY: 100, ctrlKey: true });

	return [
		readZoom(() => pressKey("Home")),
		readZoom(() => (page.getElementById("zoom-in").click(), pressKey("i"), pressKey("i"), pressKey("i"))),
		readZoom(() => page.getElementById("diagram").dispatchEvent(wheel)),
		readZoom(() => pressKey("f")),
	];
}

// Selects the leader's last step in the ring, and the step at which it wins in the diagram.
function driveSelection(page, pressKey) {
	const readSelection = action => (action(), {
		text: page.getElementById("selection").textContent,
		messageCount: readSubpaths(page, ".past .head").length,
	});
	const click = (element, target) => {
		const { x, y, width, height } = element.getBoundingClientRect();

		target.dispatchEvent(new PointerEvent("pointerdown", { clientX: x + width / 2, clientY: y + height / 2 }));
	};

	pressKey("End");

	const leader = page.querySelector("#ring .leader");

	return leader && [
		readSelection(() => click(leader, leader)),
		readSelection(() => click(page.querySelector("#diagram .node.leader"), page.querySelector(".events"))),
		readSelection(() => pressKey("Escape")),
	];
}

function driveReplay(page) {
	const getElement = id => page.getElementById(id), getPosition = () => getElement("slider").valueAsNumber;
	const readCounter = id => getElement(id) && Number(getElement(id).textContent.replaceAll(",", ""));
	const getNodeIds = role => [...page.querySelectorAll(`#ring .${role}[data-id]`)].map(node => +node.dataset.id);
	const pressKey = key => page.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
	const getPositionAfter = action => (action(), getPosition());
	const last = Number(getElement("slider").max), seenClasses = new Set();
	const firstNodes = readNodes(page), descriptions = new Set(), overflows = new Set();

	// A key press completes the previous step's animation, so no waiting is needed.
	for (let step = 0; step <= last; step++) {
		pressKey("ArrowRight");
		descriptions.add(getElement("description").textContent);
		if (step % OVERFLOW_CHECK_INTERVAL === 2 || step === last)
			findOverflows(page).forEach(name => overflows.add(name));
		for (const shape of page.querySelectorAll("#ring .node, #ring .arrow, #ring .timer, #ring .part"))
			seenClasses.add(shape.getAttribute("class"));
	}
	return {
		ended: getPosition() === last,
		leaders: getNodeIds("leader"),
		crashed: getNodeIds("crashed"),
		election_messages: readCounter("election"),
		announce_messages: readCounter("announce"),
		description: getElement("description").textContent,
		seenClasses: [...seenClasses],
		descriptions: [...descriptions],
		overflows: [...overflows],
		firstNodes,
		nodes: readNodes(page),
		wires: readWires(page),
		absentEdges: page.querySelector("#ring .absent-edge").getAttribute("d")?.match(/M/g)?.length ?? 0,
		edges: page.querySelector("#ring .edge").getAttribute("d").split("M").length - 1,
		parents: (page.querySelector("#ring .tree").getAttribute("d").split("M").length - 1) / 2,
		marks: [...page.querySelectorAll("#diagram .mark")].map(mark => mark.getAttribute("class")),
		isDrawn: !/NaN|undefined|Infinity/.test(page.querySelector("main").innerHTML),
		last,
		positions: [
			getPositionAfter(() => pressKey("Home")),
			getPositionAfter(() => (getElement("forward").click(), getElement("forward").click(), getElement("forward").click())),
			getPositionAfter(() => getElement("last").click()),
			getPositionAfter(() => (pressKey("ArrowLeft"), getElement("back").click())),
			getPositionAfter(() => {
				const slider = getElement("slider");

				slider.value = 1;
				slider.dispatchEvent(new Event("input"));
			}),
		],
		buttons: [1, 2].map(() => (pressKey(" "), getElement("play").textContent)),
		...page.defaultView.name.startsWith("traced-") &&
			{ zoom: driveZoom(page, pressKey), selections: driveSelection(page, pressKey) },
	};
}

// Drawing every step of such a page would take too long.
function driveTruncatedReplay(page) {
	page.getElementById("last").click();
	return {
		truncation: page.getElementById("truncation").textContent,
		description: page.getElementById("description").textContent,
		overflows: findOverflows(page),
	};
}

function drivePlots(page) {
	const readFigures = () => [...page.querySelectorAll("figure")].map(figure => ({
		title: figure.querySelector("figcaption").textContent,
		tooltips: [...figure.querySelectorAll("title")].map(title => title.textContent),
		errorBars: readAll(figure, ".error-bar", path => path.getBBox()).map(({ x, width }) => [x, x + width]),
		bars: readAll(figure, ".bar", bar => bar.getBBox()).map(({ x, width }) => [x, x + width]),
		theoryCount: figure.querySelectorAll(".theory").length,
		isDrawn: !/NaN|undefined|Infinity/.test(figure.innerHTML),
	}));
	const figures = readFigures();

	page.getElementById("per-node").click();
	return { figures, perNode: readFigures() };
}

addEventListener("load", () => {
	for (const frame of document.querySelectorAll("iframe")) {
		const page = frame.contentDocument;
		const result = {
			page: frame.name,
			details: page.getElementById("details").textContent,
			scripts: page.scripts.length,
			...page.getElementById("truncation") ? driveTruncatedReplay(page) :
				page.getElementById("ring") ? driveReplay(page) : drivePlots(page),
		};
		// Escape the characters that Chromium's --dump-dom would alter.
		const json = JSON.stringify(result).replace(/[^ -~]|[<>&]/g,
			character => "\\u" + character.charCodeAt().toString(16).padStart(4, "0"));

		document.body.append(`\nRESULT ${json}\n`);
	}
	console.log("driven");
});
