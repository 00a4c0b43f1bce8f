import { untracked, useSignal, useSignalEffect } from "@preact/signals";
import { pending } from "../core/engine";
import { signedIn } from "../core/live";
import { Shown } from "../core/resource";
import { isDetached, place, placeOf, rememberTab, tabs } from "../core/tabs";
import { Confirmation } from "../ui/Dialog";
import { Toasts } from "../ui/toast";
import { Header, LinkBadge } from "./Header";
import { Observability } from "./Observability";
import { pageNamed } from "./pages";
import { Palette } from "./Palette";
import { Sidebar } from "./Sidebar";
import { SignIn } from "./SignIn";
import { Terminal } from "./Terminal";
import { View } from "./View";

/** A tab's page is made when it is first shown, and then kept. */
function Tab({ address }: { address: string }) {
  const shown = placeOf(address).page === place.value.page;
  const wasShown = useSignal(false);
  if (shown && !wasShown.peek()) wasShown.value = true;

  return (
    <Shown.Provider value={shown}>
      <div class="page" hidden={!shown} tabIndex={-1}>
        {wasShown.peek() && <View address={address} />}
      </div>
    </Shown.Provider>
  );
}

function Pages() {
  useSignalEffect(() => {
    if (place.value) untracked(rememberTab);
  });
  useSignalEffect(() => {
    const waiting = pending.data.value?.length;
    document.title = `${waiting ? `(${waiting}) ` : ""}${pageNamed(place.value.page)?.title ?? "Not found"} · Tadpole OS`;
  });
  return (
    <main id="main">
      {tabs.value.map((tab) => (
        <Tab key={placeOf(tab).page} address={tab} />
      ))}
    </main>
  );
}

function Window() {
  if (isDetached)
    return (
      <div class="detached">
        <header class="header">
          <strong>{pageNamed(place.value.page)?.title}</strong>
          <LinkBadge />
        </header>
        <Pages />
      </div>
    );
  return (
    <div class="shell">
      <Sidebar />
      <Header />
      <Pages />
      <Observability />
      <Terminal />
      <Palette />
    </div>
  );
}

export function App() {
  return (
    <>
      {signedIn.value && place.value.page !== "signin" ? <Window /> : <SignIn />}
      <Confirmation />
      <Toasts />
    </>
  );
}
