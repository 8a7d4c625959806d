// The build makes this a file of its own, which only a home that uses Slack reads.
export { SocketModeClient } from "@slack/socket-mode";
export { WebClient } from "@slack/web-api";
