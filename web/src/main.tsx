import { render } from "preact";
import { App } from "./shell/App";
import "./styles/base.css";
import "./styles/ui.css";
import "./styles/shell.css";

render(<App />, document.getElementById("app")!);
