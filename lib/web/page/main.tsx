import { render } from "preact";
import { App } from "./app.tsx";
import { language } from "./labels.ts";
import { connect } from "./live.ts";

document.documentElement.lang = language;
connect();
render(<App />, document.body);
