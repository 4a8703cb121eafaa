package main

// measures names what script times. "open" runs from the start of navigation until the overview is
// drawn and the program has the whole model, and the others from an action until its result is in the page.
// "longest freeze" is the page's longest task after opening, or 0 if none took 50 ms.
var measures = []string{"open", "first prediction", "prediction", "shap", "next tree", "splits", "longest freeze"}

const script = `(async () => {
	const $ = (selector) => document.querySelector(selector);
	const until = (done) => new Promise((resolve) => {
		const check = () => done() && (observer.disconnect(), resolve(performance.now()));
		const observer = new MutationObserver(check);
		observer.observe(document.documentElement, { attributes: true, childList: true, subtree: true });
		check();
	});
	const idle = (selector) => until(() => !$(selector + "[aria-busy]"));
	const frame = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(() => resolve(performance.now()))));
	const times = {};
	const time = async (action, waits) => {
		await frame();
		const start = performance.now();
		await action();
		await Promise.all(Object.entries(waits).map(async ([name, selector]) => {
			const taken = (await idle(selector)) - start;
			(times[name] ??= []).push(taken);
		}));
	};
	const edit = (value) => {
		$("#field-0").value = value;
		$("#field-0").dispatchEvent(new Event("input"));
		// Go reads the entry first, and only then do the cards start their work.
		return idle("#field-0");
	};

	await until(() => $("#strip .plot svg") || document.documentElement.dataset.state === "failed");
	await idle("#progress");
	if (document.documentElement.dataset.state === "failed") throw new Error($("#static-reason").textContent);
	times.open = [await frame()];
	let freeze = 0;
	new PerformanceObserver((tasks) => tasks.getEntries().forEach((task) => (freeze = Math.max(freeze, task.duration)))).observe({ type: "longtask" });

	await time(() => $("#tab-whatif").click(), { "first prediction": "#prediction" });
	await idle("#shap");
	for (const value of [0.1, -0.7, 0.9, -0.3, 0.5]) await time(() => edit(value), { prediction: "#prediction", shap: "#shap" });
	$("#tab-tree").click();
	await idle(".treeview");
	for (let i = 0; i < 5; i++) await time(() => $('[aria-label="Next tree"]').click(), { "next tree": ".treeview" });
	await time(() => $("#tab-splits").click(), { splits: ".stack" });
	await frame();
	return { ...times, "longest freeze": [freeze] };
})()`
