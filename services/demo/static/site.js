"use strict";

const { kenward } = window;
const page = document.body.dataset.page;

/** Runs `action` in place of the form's own post, and shows what it returns or throws. */
function handle(id, action) {
  const form = document.getElementById(id);
  form?.addEventListener("submit", async (event) => {
    event.preventDefault();
    const [button, output] = [form.querySelector("button"), form.querySelector("output")];
    button.disabled = true;
    output.value = output.className = "";
    try {
      output.value = (await action(form.elements.code?.value, output)) ?? "";
    } catch (error) {
      output.className = "problem";
      output.value = error.code === "code_invalid" ? "That code is wrong, used or expired." : error.message;
    }
    button.disabled = false;
  });
}

handle("enrol", (code) => kenward.enrol(code).then(() => "Enrolled."));

handle("approve", (code) => kenward.approve(code).then(() => location.replace("/browsers?approved=1")));

let expiry;
handle("ask", async (_, output) => {
  const { code, seconds } = await kenward.requestApproval();
  const shown = document.getElementById("approval-code");
  shown.textContent = code;
  shown.hidden = false;
  clearTimeout(expiry);
  expiry = setTimeout(() => {
    shown.hidden = true;
    output.value = "The code has expired. Ask for a new one.";
  }, seconds * 1000);
  return "Waiting for approval. This page moves on by itself.";
});

function followTrust() {
  if (page === "step-up" && kenward.trust === "trusted") {
    location.replace(location.pathname === "/step-up" ? "/" : location.pathname);
  } else if (page === "index" && kenward.trust && kenward.trust !== document.getElementById("panel").dataset.trust) {
    location.reload();
  }
}

kenward?.addEventListener("change", followTrust);
// The agent may have had its answer before this script arrived.
kenward?.ready.then(followTrust);
