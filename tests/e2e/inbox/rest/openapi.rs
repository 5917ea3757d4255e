//! The document, and whether the daemon keeps to it.

use serde_json::{Value, json};

use super::threads::{new_thread, world_with_harness};
use super::{Desk, Rest};
use crate::inbox::{park, spec};
use crate::support::{Bridge, Outcome};

impl Rest {
    fn document(&self) -> Value {
        self.send_bytes("GET /openapi.json", b"").1
    }

    /// Each as `send` takes it, with its `{parameter}`.
    pub fn routes(&self) -> Vec<String> {
        let (document, mut routes) = (self.document(), Vec::new());
        for (path, methods) in document["paths"].as_object().unwrap() {
            let methods = methods.as_object().unwrap().keys().map(|it| it.to_uppercase());
            routes.extend(methods.map(|it| format!("{it} {}", &path["/canopy".len()..])));
        }
        routes
    }
}

#[test]
fn the_document_has_each_schema_with_the_fields_that_it_requires() {
    let desk = Desk::new();
    let schemas = Rest::of(&desk.world).document()["components"]["schemas"].take();
    for (name, required) in [
        ("AnswerConsentDto", "decision"),
        ("AutonomyDto", "level orgMaxAutonomy requested"),
        ("AutonomyDtoDataEnvelope", "data"),
        (
            "CanopyThreadDto",
            "createdAt harness lastSeq model projectContextId runningTurnId sessionId spend threadId \
             tier title waitingTurns",
        ),
        ("CanopyThreadDtoDataEnvelope", "data"),
        ("CreateCanopySessionDto", "idempotencyKey launch"),
        ("CreateCanopyThreadDto", ""),
        ("EscalateDto", "idempotencyKey launch reason"),
        ("EscalationDto", "deepSessionId deepThreadId thread"),
        ("EscalationDtoDataEnvelope", "data"),
        ("SendCanopyMessageDto", "message"),
        ("SetProjectContextDto", "projectId"),
        ("VistaAckDto", "ok toolCallId toolName turnId"),
        ("OrgAutonomyCeilingDto", "level"),
        ("OrgAutonomyCeilingDtoDataEnvelope", "data"),
        (
            "PendingConsentDto",
            "alwaysEligible asker capabilityRef details effectiveRisk expiresAt reason requestId \
             threadId title turnId",
        ),
        ("PendingConsentDtoDataArrayEnvelope", "data"),
        ("RevokeStandingConsentDto", "capabilityRef"),
        ("SetAutonomyDto", "level"),
        ("SetOrgAutonomyCeilingDto", "level"),
        ("StandingConsentGrantDto", "capabilityRef createdAt grantedFromRequestId maxRisk"),
        ("StandingConsentGrantDtoDataArrayEnvelope", "data"),
    ] {
        assert!(schemas[name].is_object(), "{name} in {schemas:#}");
        let listed = schemas[name]["required"].as_array().into_iter().flatten();
        let mut fields: Vec<_> = listed.map(|field| field.as_str().unwrap()).collect();
        fields.sort();
        assert_eq!(fields.join(" "), required, "{name}");
    }
    assert_eq!(schemas["CapabilityRiskTier"]["enum"], json!(["low", "medium", "high", "critical"]));
    assert_eq!(schemas["ConsentReason"]["enum"].as_array().unwrap().len(), 9);
}

#[test]
#[ignore = "needs schemathesis"]
fn schemathesis_finds_no_server_error_and_no_response_outside_the_schema() {
    let world = world_with_harness();
    let rest = Rest::of(&world);
    rest.data("PUT /autonomy", json!({"level": "ask"}));
    world.canopy(&["config", "set", "consent.hold_seconds", "0"]).ok();
    let mut agent = Bridge::open(&mut world.command(&["stdio"]));
    park(&mut agent, "queue_create", json!({"name": "granted"}));
    (0..20).for_each(|number| park(&mut agent, "spec_create", spec(&number.to_string())));
    let first = rest.get("/consents")[0]["requestId"].take();
    rest.data(
        &format!("POST /consents/{}", first.as_str().unwrap()),
        json!({"decision": "always"}),
    );
    let thread = new_thread(&rest);
    rest.data(&format!("POST {thread}/turns"), json!({"message": "Hello"}));

    let installed = std::env::var("CANOPY_TEST_AGENTS")
        .expect("run this test through scripts/test-real-agents");
    let address = format!("http://127.0.0.1:{}/canopy/openapi.json", world.status()["port"]);
    // With ids of its own making, then with a thread that exists.
    for parameters in [String::new(), format!("threadId = '{}'", &thread["/threads/".len()..])] {
        let token = &rest.token;
        let settings =
            format!("headers.Authorization = 'Bearer {token}'\n[parameters]\n{parameters}");
        world.write("schemathesis.toml", &settings);
        let mut run = world.program(format!("{installed}/../../python/bin/schemathesis"));
        run.args(["run", &address, "--seed=1", "--max-examples=20", "--checks=all"]);
        // No schema can say that a folder must exist, or a harness be installed.
        run.args(["--exclude-checks=positive_data_acceptance", "--suppress-health-check=all"]);
        let report = Outcome::of(&mut run).ok();
        assert!(report.contains("Tested: 16"), "{report}");
    }
}
