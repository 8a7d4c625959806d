import { installTools } from "../support/isolated.js";

const HOSTS = {
  tooOld: { grammy: "1.21.1", "discord.js": "14.14.1" },
  oldest: { grammy: "1.25.0", "discord.js": "14.23.0" },
  newest: { grammy: "1.46.0", "discord.js": "14.28.1" },
};

/** For each kind of host, a folder with its own copies of the libraries. */
export default async function installHosts() {
  const folders = Object.entries(HOSTS).map(async ([age, packages]) => [age, await installTools("host", packages)]);
  return Object.fromEntries(await Promise.all(folders));
}
