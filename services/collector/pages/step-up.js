"use strict";

const query = new URLSearchParams(location.search);
const part = (id) => document.getElementById(id);

/** Where to go afterwards. Whoever made the link chose it, so it must stay on this origin. */
function destination() {
  const next = URL.canParse(query.get("next") ?? "/", location.origin) && new URL(query.get("next") ?? "/", location.origin);
  return next && next.protocol === location.protocol && next.origin === location.origin ? next.href : "/";
}

function show() {
  const shown = { trusted: "enrolled", null: "signed-out" }[kenward.trust] ?? "unenrolled";
  if (shown === "enrolled" && query.has("next")) return location.replace(destination());
  for (const id of ["checking", "signed-out", "unenrolled", "enrolled"]) part(id).hidden = id !== shown;
}

function handle(id, action) {
  part(id).addEventListener("submit", async (event) => {
    event.preventDefault();
    const [button, output] = ["button", "output"].map((name) => part(id).querySelector(name));
    button.disabled = true;
    output.value = output.className = "";
    try {
      output.value = await action(part(id).elements.code?.value);
    } catch (error) {
      output.className = "problem";
      output.value = error.code === "code_invalid" ? "That code is wrong, used or expired." : error.message;
    }
    button.disabled = false;
  });
}

handle("enrol", (code) => kenward.enrol(code).then(() => "Enrolled."));
handle("approve", (code) => kenward.approve(code).then(() => "The other browser is now enrolled."));
handle("ask", async () => {
  const { code, seconds } = await kenward.requestApproval();
  return `${code} (good for ${seconds / 60} minutes; this page moves on by itself)`;
});
for (const link of document.querySelectorAll("a.next")) link.href = destination();
part("needed").hidden = query.has("offer") || !query.has("next");
part("offered").hidden = !query.has("offer");
kenward.addEventListener("change", show);
kenward.ready.then(show);
