//! The document, and whether the daemon keeps to it.

use serde_json::{Value, json};

use super::{Desk, Rest};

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
