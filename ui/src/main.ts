import { mount } from "svelte"
import { connect } from "./api/connection.svelte.ts"
import App from "./shell/App.svelte"
import "./theme.css"

void connect()
mount(App, { target: document.body })
