import { byId, setText } from "../dom.js";

const maxReasonBytes = 256;

/** Asks before a kick or a close. Gives the reason for the players, or nothing if the operator backs out. */
export function askReason(question: string, detail: string, action: string): Promise<string | undefined> {
  const dialog = byId("confirm") as HTMLDialogElement;
  const reason = byId("reason") as HTMLInputElement;
  setText(byId("question"), question);
  setText(byId("question-detail"), detail);
  setText(byId("confirmed"), action);
  // The second half of the double click that opened the dialog confirms nothing.
  byId("confirmed").onclick = ({ detail: clicks }) => clicks < 2;
  reason.value = dialog.returnValue = "";
  reason.setCustomValidity("");
  reason.oninput = () => {
    const fits = new TextEncoder().encode(reason.value).length <= maxReasonBytes;
    reason.setCustomValidity(fits ? "" : `A reason has at most ${maxReasonBytes} bytes.`);
  };
  byId("cancel").onclick = () => dialog.close();
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue === "yes" ? reason.value : undefined);
  });
}

/** As if the operator had backed out. */
export function withdrawQuestion(): void {
  (byId("confirm") as HTMLDialogElement).close();
}
