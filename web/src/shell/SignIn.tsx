import { useSignal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { asApiError, refusedToken } from "../core/api";
import { signedIn } from "../core/live";
import { redeem, signIn } from "../core/session";
import { connection } from "../core/settings";
import { go, href, place } from "../core/tabs";
import { Field, Form } from "../ui/Form";
import { Loading, Notice } from "../ui/parts";

export function SignIn() {
  const code = place.value.page === "signin" ? place.value.query.get("code") : null;
  const problem = useSignal<string | null>(null);
  const home = () => place.value.page === "signin" && go(href("operations"), { replace: true });

  useEffect(() => {
    if (!code) return void (signedIn.value && home());
    void redeem(code)
      .catch((error: unknown) => (problem.value = asApiError(error).message))
      .then(home);
  }, [code]);

  return (
    <main class="signin">
      <div class="card">
        <h1 class="brand">
          <img src="/icon.svg" alt="" />
          Tadpole OS
        </h1>
        {code ? (
          <Loading />
        ) : (
          <Form
            action="Sign in"
            onSubmit={(values) => signIn(values.text("url"), values.text("token")).then(home)}
          >
            {problem.value && <Notice tone="warn">{problem.value}</Notice>}
            {!problem.value &&
              refusedToken.value &&
              refusedToken.value === connection.value.token && (
                <Notice tone="warn">
                  The engine no longer accepts this browser. Sign in again.
                </Notice>
              )}
            <p class="muted">
              Open the link that <code>tadpole up</code> printed, get a new one with{" "}
              <code>tadpole link</code>, or paste the token.
            </p>
            <Field
              name="token"
              label="Access token"
              type="password"
              hint={
                <>
                  It is <code>NEURAL_TOKEN</code>, or in the data folder's file <code>token</code>.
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
        )}
      </div>
    </main>
  );
}
