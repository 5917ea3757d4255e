//! The dial, its ceiling, the gate's asks and the standing grants.

use axum::http::Method;
use canopy_protocol::consent::{
    Autonomy, Decision, GetAutonomy, Grant, Level, ListGrants, Reason, RevokeGrant, SetAutonomy,
    SetCeiling,
};
use canopy_protocol::inbox::{AnswerItem, Detail, Item, ListInbox, Outcome};
use canopy_protocol::{Error, Risk};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::nullable::Nullable;
use super::{Answer, Api, Endpoint, Exchange};

pub fn declare(api: &mut Api) {
    let (at, ceiling) = (Endpoint::new, "/autonomy/ceiling");
    api.read(at(Method::GET, "/autonomy", "getAutonomy", "Read the dial"), get_autonomy);
    api.write(at(Method::PUT, "/autonomy", "setAutonomy", "Turn the dial"), set_autonomy);
    api.read(
        at(Method::GET, ceiling, "getCeiling", "Read the organisation's ceiling"),
        get_ceiling,
    );
    api.write(at(Method::PUT, ceiling, "setCeiling", "Write the policy file"), set_ceiling);
    api.read(at(Method::GET, "/consents", "listConsents", "List the gate's asks"), list_consents);
    api.write(at(Method::POST, "/consents/{requestId}", "answerConsent", "Answer an ask"), answer);
    api.read(at(Method::GET, "/grants", "listGrants", "List the standing grants"), list_grants);
    api.write(at(Method::DELETE, "/grants", "revokeGrant", "End one, and list the rest"), revoke);
}

#[derive(Deserialize, JsonSchema)]
struct SetAutonomyDto {
    level: Level,
}

#[derive(Deserialize, JsonSchema)]
struct SetOrgAutonomyCeilingDto {
    /// The highest level that anyone may run at. Null removes the ceiling.
    level: Nullable<Level>,
}

#[derive(Serialize, JsonSchema)]
struct OrgAutonomyCeilingDto {
    /// The ceiling in force, or null.
    level: Option<Level>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum CapabilityRiskTier {
    Low,
    Medium,
    High,
    Critical,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct PendingConsentDto {
    /// The same on every client.
    request_id: String,
    /// The operation that was called.
    capability_ref: String,
    effective_risk: CapabilityRiskTier,
    reason: Reason,
    /// Whether `always` is accepted.
    always_eligible: bool,
    /// Days ahead. A later answer still counts.
    #[schemars(with = "String", extend("format" = "date-time"))]
    expires_at: Timestamp,
    /// The thread that asks, or else the session or the node's run.
    thread_id: String,
    /// The turn that is parked. Outside a thread, the call itself.
    turn_id: String,
    /// What is asked, in a line.
    title: String,
    asker: String,
    /// The exact commands, arguments and diffs.
    details: Vec<Detail>,
}

#[derive(Deserialize, JsonSchema)]
struct AnswerConsentDto {
    decision: Decision,
    /// For the agent, such as why it is denied.
    note: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct AnsweredConsentDto {
    outcome: Outcome,
    /// What came of it, in a sentence.
    text: String,
    /// After `changed`, the `requestId` that has taken its place.
    asked_again: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct StandingConsentGrantDto {
    capability_ref: String,
    /// The risk that was shown. A riskier call asks again.
    max_risk: CapabilityRiskTier,
    granted_from_request_id: String,
    #[schemars(with = "String", extend("format" = "date-time"))]
    created_at: Timestamp,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct RevokeStandingConsentDto {
    /// The capability to ask about again.
    capability_ref: String,
}

async fn get_autonomy(exchange: Exchange) -> Answer<Autonomy> {
    Ok(exchange.call(GetAutonomy {}).await?)
}

async fn set_autonomy(exchange: Exchange, body: SetAutonomyDto) -> Answer<Autonomy> {
    Ok(exchange.call(SetAutonomy { level: body.level }).await?)
}

async fn get_ceiling(exchange: Exchange) -> Answer<OrgAutonomyCeilingDto> {
    Ok(OrgAutonomyCeilingDto { level: get_autonomy(exchange).await?.org_max_autonomy })
}

async fn set_ceiling(
    exchange: Exchange,
    body: SetOrgAutonomyCeilingDto,
) -> Answer<OrgAutonomyCeilingDto> {
    let dial = exchange.call(SetCeiling { level: body.level.0 }).await?;
    Ok(OrgAutonomyCeilingDto { level: dial.org_max_autonomy })
}

async fn list_consents(exchange: Exchange) -> Answer<Vec<PendingConsentDto>> {
    Ok(exchange.call(ListInbox {}).await?.items.into_iter().filter_map(pending).collect())
}

async fn answer(exchange: Exchange, body: AnswerConsentDto) -> Answer<AnsweredConsentDto> {
    // The operation takes any item, and to one that takes text `deny` would be a hint to go on.
    let (id, items) = (exchange.id.trim().to_owned(), exchange.call(ListInbox {}).await?.items);
    let mut meant = items.iter().filter(|item| item.id.starts_with(&id));
    if meant.any(|item| item.id != id || item.consent.is_none()) {
        let absent = format!("there is no ask `{id:.60}`; give a whole requestId from /consents");
        return Err(Error::not_found(absent).into());
    }
    let request = AnswerItem { id, answer: body.decision.to_string(), note: body.note };
    let done = exchange.call(request).await?;
    Ok(AnsweredConsentDto { outcome: done.outcome, text: done.text, asked_again: done.asked_again })
}

async fn list_grants(exchange: Exchange) -> Answer<Vec<StandingConsentGrantDto>> {
    let standing = |grant: Grant| StandingConsentGrantDto {
        capability_ref: grant.capability_ref,
        max_risk: tier(grant.max_risk),
        granted_from_request_id: grant.granted_from_request_id,
        created_at: grant.created_at,
    };
    Ok(exchange.call(ListGrants {}).await?.grants.into_iter().map(standing).collect())
}

async fn revoke(
    exchange: Exchange,
    body: RevokeStandingConsentDto,
) -> Answer<Vec<StandingConsentGrantDto>> {
    exchange.call(RevokeGrant { capability: body.capability_ref }).await?;
    list_grants(exchange).await
}

fn pending(Item { id, title, asker, details, consent, .. }: Item) -> Option<PendingConsentDto> {
    let terms = consent?;
    Some(PendingConsentDto {
        request_id: id,
        capability_ref: terms.capability_ref,
        effective_risk: tier(terms.effective_risk),
        reason: terms.reason,
        always_eligible: terms.always_eligible,
        expires_at: terms.expires_at,
        thread_id: terms.thread_id,
        turn_id: terms.turn_id,
        title,
        asker,
        details,
    })
}

fn tier(risk: Risk) -> CapabilityRiskTier {
    match risk {
        // The gate stops no read.
        Risk::Read | Risk::Low => CapabilityRiskTier::Low,
        Risk::Medium => CapabilityRiskTier::Medium,
        Risk::High => CapabilityRiskTier::High,
        Risk::Critical => CapabilityRiskTier::Critical,
    }
}
