// Every page works without this. It adds the estimate, live progress and sorting.

for (const form of document.querySelectorAll("[data-estimate]")) {
  let latest = 0;
  const estimate = async () => {
    const turn = ++latest;
    const body = new URLSearchParams(new FormData(form));
    const text = await fetch(form.dataset.estimate, { method: "POST", body })
      .then((response) => (response.ok ? response.text() : ""))
      .catch(() => "The lab does not answer.");
    if (turn === latest) form.querySelector("output").textContent = text;
  };
  form.addEventListener("input", estimate);
  estimate();
}

function outlook(job) {
  if (!job.queue_position) return "";
  const start = job.expected_start_at && new Date(job.expected_start_at).toLocaleString();
  return `It is number ${job.queue_position} in the queue${start ? `, due at ${start}` : ""}.`;
}

for (const view of document.querySelectorAll("[data-follow]")) {
  const events = new EventSource(view.dataset.follow);
  events.onmessage = ({ data }) => {
    const job = JSON.parse(data);
    if (job.status !== view.dataset.status) {
      events.close();
      location.reload();
    }
    for (const each of view.querySelectorAll("[data-field]")) {
      each.textContent = job[each.dataset.field] ?? "";
    }
    view.querySelector("[data-outlook]").textContent = outlook(job);
    Object.assign(view.querySelector("progress"), { max: job.runs_total, value: job.runs_done });
  };
}

const collator = new Intl.Collator("en", { numeric: true });

function order(a, b) {
  const [x, y] = [a.dataset.value, b.dataset.value];
  return x && y ? x - y : collator.compare(a.textContent, b.textContent);
}

for (const table of document.querySelectorAll("[data-sortable]")) {
  const headings = [...table.tHead.rows[0].cells];
  headings.forEach((heading, column) => {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    heading.append(button);
    button.onclick = () => {
      const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      for (const other of headings) other.removeAttribute("aria-sort");
      heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      const rows = [...table.tBodies[0].rows];
      rows.sort((a, b) => sign * order(a.cells[column], b.cells[column]));
      table.tBodies[0].append(...rows);
    };
  });
}
