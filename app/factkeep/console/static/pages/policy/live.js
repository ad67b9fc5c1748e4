// The policy in force, with its version.

import { call } from "../../lib/api.js";

export const versioned = async (response) => ({
  version: response.headers.get("X-Factkeep-Policy-Version"),
  policy: await response.json(),
});

export const livePolicy = async (project) => versioned(await call("GET", "/policy", { project }));
