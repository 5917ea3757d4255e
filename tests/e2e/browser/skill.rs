//! The skill's examples, run as they are written.

use super::orders;
use super::support::{Rig, assert_has};

#[test]
#[ignore = "needs Chromium"]
fn every_example_gives_what_the_skill_says() {
    let (rig, site) = (Rig::launched(), orders::serve());
    let skill = rig.world.canopy(&["browser", "setup", "--print-skill"]).ok();
    let skill = skill.replace("http://localhost:3000", &site.url);
    let (agent, mut result, mut calls) = (rig.agent("reader"), String::new(), 0);
    for line in skill.split("```").skip(1).step_by(2).flat_map(|block| block.trim().lines()) {
        match line.split_once(' ').unwrap() {
            ("→", part) => assert_has(result.as_str(), part),
            (tool, arguments) => {
                let mut fields = agent.ok(tool, serde_json::from_str(arguments).unwrap());
                // The page's own address and a picture would hold nearly any digits.
                (fields["url"], fields["image"]) = Default::default();
                result = fields.to_string().replace("\\\"", "\"").replace(&site.url, "");
                calls += 1;
            }
        }
    }
    assert_eq!(calls, skill.lines().filter(|line| line.contains(" {")).count());
    assert_eq!(site.asked("/api/orders?page=2"), 1);
    assert_eq!(agent.ok("browser_tabs", serde_json::json!({}))["tabs"], serde_json::json!([]));
}
