// Asks Kenward whether a session may read a document. Run `npm ci && npm run generate` first.
import { createClient } from "@connectrpc/connect";
import { createGrpcTransport } from "@connectrpc/connect-node";
import { DecisionService } from "./gen/kenward/v1/decision_pb.js";
import { Effect } from "./gen/kenward/v1/types_pb.js";

const [subject, token, address, userAgent, label] = process.argv.slice(2);
// Beyond loopback, use https.
const transport = createGrpcTransport({ baseUrl: `http://${process.env.KENWARD_POLICY_ADDRESS}`, defaultTimeoutMs: 5000 });

// An error is a refusal, and so is any effect but ALLOW.
const { decision } = await createClient(DecisionService, transport).check(
  { visit: { subject, token, address, userAgent }, action: "read", resource: { type: "document", id: "forecast", label } },
  { headers: { authorization: `Bearer ${process.env.KENWARD_KEY}` } },
);
console.log(`${decision.effect === Effect.ALLOW} ${decision.reasons[0]}`);
