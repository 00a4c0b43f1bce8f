import { useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { ApiError, asApiError, refusedToken } from "../core/api";
import { signedIn } from "../core/live";
import { acceptInvitation, redeem, signIn, signInByName } from "../core/session";
import { connection } from "../core/settings";
import { go, href, place } from "../core/tabs";
import { Field, Form, type Values } from "../ui/Form";
import { NewPassword } from "../ui/NewPassword";
import { Loading, Notice } from "../ui/parts";

function Invitation({ code, onDone }: { code: string; onDone: () => void }) {
  async function accept(values: Values) {
    if (values.raw("again") !== values.raw("new_password"))
      throw new ApiError("The two passwords differ.", 422, "again");
    await acceptInvitation(code, values.raw("new_password"));
    onDone();
  }

  return (
    <Form action="Save and sign in" onSubmit={accept}>
      <p class="muted">You have been invited. Choose your password.</p>
      <NewPassword />
      <Field name="again" label="Once more" type="password" fill="new-password" />
    </Form>
  );
}

function Credentials({ problem, onDone }: { problem: string | null; onDone: () => void }) {
  const wasRefused = refusedToken.value && refusedToken.value === connection.value.token;
  const warning =
    problem ?? (wasRefused && "The engine no longer accepts this browser. Sign in again.");

  async function submit(values: Values) {
    const [url, name, token] = [values.text("url"), values.text("name"), values.text("token")];
    await (name && !token ? signInByName(url, name, values.raw("password")) : signIn(url, token));
    onDone();
  }

  return (
    <Form action="Sign in" onSubmit={submit}>
      {warning && <Notice tone="warn">{warning}</Notice>}
      <Field name="name" label="Name" fill="username" />
      <Field name="password" label="Password" type="password" fill="current-password" />
      <p class="muted">
        Or open the link that <code>tadpole up</code> printed, get a new one with{" "}
        <code>tadpole link</code>, or paste a token.
      </p>
      <Field
        name="token"
        label="Access token"
        type="password"
        hint={
          <>
            It is <code>NEURAL_TOKEN</code>, or in the data folder's file <code>token</code>. An API
            token works too.
          </>
        }
      />
      <details open={connection.peek().url !== ""}>
        <summary>Use another engine</summary>
        <Field
          name="url"
          label="Engine URL"
          value={connection.peek().url}
          placeholder={location.origin}
        />
      </details>
    </Form>
  );
}

export function SignIn() {
  const given = place.value.page === "signin" ? place.value.query : undefined;
  const [code, invitation] = [given?.get("code"), given?.get("invitation")];
  const problem = useSignal<string | null>(null);
  const home = () => place.value.page === "signin" && go(href("operations"), { replace: true });

  useEffect(() => {
    if (!code) return void (signedIn.value && !invitation && home());
    void redeem(code)
      .catch((error: unknown) => (problem.value = asApiError(error).message))
      .then(home);
  }, [code, invitation]);

  return (
    <main class="signin">
      <div class="card">
        <h1 class="brand">
          <img src="/icon.svg" alt="" />
          Tadpole OS
        </h1>
        {code ? (
          <Loading />
        ) : invitation ? (
          <Invitation code={invitation} onDone={home} />
        ) : (
          <Credentials problem={problem.value} onDone={home} />
        )}
      </div>
    </main>
  );
}
