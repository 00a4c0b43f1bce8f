import { Field } from "./Form";

export const NewPassword = () => (
  <Field
    name="new_password"
    label="New password"
    type="password"
    fill="new-password"
    hint="10 characters or more."
  />
);
