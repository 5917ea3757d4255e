use super::stage::assert_plays;

const BACKLOG: &[&str] = &[
    "agent pass check",
    "check pass review",
    "check fail agent",
    "review pass commit",
    "review fail agent",
    "commit fail agent",
];

#[test]
fn only_a_verdict_passes_an_agent() {
    let crashes = "agent =error wait:30s agent:Continuation =error wait:60s agent:Continuation";
    assert_plays(
        &["agent"],
        &[
            ("pass", "agent =pass Completed"),
            ("fail", "agent =fail Failed"),
            ("say-pass 1", "agent =pass Completed"),
            ("say-pass fail", "agent =pass Completed"),
            ("say-pass alarm 1", "agent kill =pass Completed"),
            ("block go pass", "agent =fail Blocked agent:Continuation =pass Completed"),
            ("talk pass", "agent =error agent:Reminder =pass Completed"),
            ("talk talk", "agent =error agent:Reminder =error Unjudged"),
            ("0", "agent =error wait:30s"),
            ("1 alarm 1 alarm 1", &format!("{crashes} =error Unjudged")),
            ("1 alarm 1 alarm talk", &format!("{crashes} =error agent:Reminder")),
            ("missing", "agent =error Unjudged"),
            ("alarm pass", "agent kill =error Unjudged"),
        ],
    );
    assert_plays(
        &["strict"],
        &[
            ("talk talk", "strict =error strict:Reminder =fail Failed"),
            ("1", "strict =error Unjudged"),
        ],
    );
}

#[test]
fn a_check_is_judged_by_its_condition_alone() {
    assert_plays(
        &["check"],
        &[
            ("0", "check =pass Completed"),
            ("say-pass 1", "check =fail Failed"),
            ("alarm 0", "check kill =fail Failed"),
        ],
    );
    // After a plain `0`, some output went unread.
    let (pass, fail) = ("wants =pass Completed", "wants =fail Failed");
    assert_plays(&["wants"], &[("found", pass), ("absent", fail), ("0", fail), ("1", fail)]);
    let (pass, fail) = ("forbids =pass Completed", "forbids =fail Failed");
    assert_plays(&["forbids"], &[("absent", pass), ("found", fail), ("0", fail)]);
}

#[test]
fn each_result_takes_its_own_edge() {
    assert_plays(
        &["a pass b", "a fail c", "a error d"],
        &[
            ("pass", "a =pass b"),
            ("fail", "a =fail c"),
            ("missing", "a =error d"),
            ("block", "a =fail Blocked"),
        ],
    );
    assert_plays(
        &["a always b"],
        &[("pass", "a =pass b"), ("fail", "a =fail b"), ("missing", "a =error b")],
    );
}

#[test]
fn visits_are_limited_and_retries_and_pauses_are_none() {
    let retried = "a =error wait:30s a:Continuation kill =interrupted Interrupted a:Continuation";
    assert_plays(
        &["a fail a"],
        &[
            ("fail fail fail", "a =fail a =fail a =fail Failed"),
            ("missing missing missing", "a =error a =error a =error Unjudged"),
            ("fail fail fail go fail", "a =fail a =fail a =fail Failed a =fail a"),
            ("1 alarm interrupt 1 go fail fail", &format!("{retried} =fail a =fail a")),
        ],
    );
}

#[test]
fn a_pause_waits_for_the_node_and_repeats_nothing() {
    assert_plays(
        &["a pass b"],
        &[
            ("pause pass go", "a =pass Paused b"),
            ("pause go pass", "a =pass b"),
            ("interrupt pass go", "a kill =interrupted Interrupted a:Continuation"),
            ("interrupt go 1", "a kill =interrupted a:Continuation"),
            ("say-pass interrupt 1 go", "a kill =pass Paused b"),
            ("1 pause alarm go", "a =error wait:30s Paused a:Continuation"),
            ("pause lost go", "a =interrupted Interrupted a:Continuation"),
            ("lost", "a =interrupted a:Continuation"),
            ("say-pass pause lost go", "a =pass Paused b"),
            ("pause pass retry go", "a =pass Paused a"),
            ("pass pause pass go pass", "a =pass b =pass Completed"),
        ],
    );
}

#[test]
fn an_agent_goes_on_in_its_conversation_while_that_works() {
    assert_plays(
        &["agent pass check", "check fail agent"],
        &[
            ("pass-warm 1", "agent =pass check =fail agent~"),
            ("pass-warm 1 1", "agent =pass check =fail agent~ =error agent"),
        ],
    );
    assert_plays(
        &["cold pass check", "check fail cold"],
        &[("pass-warm 1", "cold =pass check =fail cold")],
    );
}

#[test]
fn a_commit_without_the_rights_fails_or_is_folded() {
    assert_plays(
        BACKLOG,
        &[
            ("move-head pass", "agent =fail Failed"),
            ("worktree move-head pass", "agent =pass fold check"),
            (
                "worktree pass 0 move-head pass",
                "agent =pass check =pass review =pass fold check:Recheck",
            ),
        ],
    );
    assert_plays(
        &["committer pass a"],
        &[("move-head pass pass", "committer =pass a =pass Completed")],
    );
    assert_plays(&["a"], &[("move-head pass", "a =pass Completed")]);
}

#[test]
fn what_is_committed_has_been_checked() {
    let after = |rest: &str| format!("agent =pass check =pass review =pass {rest}");
    assert_plays(
        BACKLOG,
        &[
            ("edit pass 0 pass committed", &after("commit =pass Completed")),
            ("pass edit 0 pass", &after("commit")),
            ("pass 0 edit pass 0", &after("check:Recheck =pass commit")),
            ("pass 0 edit pass 1", &after("check:Recheck =fail agent")),
            ("pass 0 pause pass edit go", &after("Paused check:Recheck")),
            ("pass 0 pass empty", &after("commit =fail agent")),
            ("pass 0 pass committed-lost", &after("commit =pass Completed")),
        ],
    );
    assert_plays(
        &["lint pass a", "a pass commit"],
        &[("0 edit pass", "lint =pass a =pass commit")],
    );
    assert_plays(
        &["a pass lint", "lint pass check", "check pass b", "b pass commit"],
        &[(
            "pass 0 0 edit pass 0 0",
            "a =pass lint =pass check =pass b =pass lint:Recheck =pass check:Recheck =pass commit",
        )],
    );
}

#[test]
fn going_on_after_a_failure_starts_where_the_trouble_began() {
    let edges = ["strict pass b", "strict fail medic", "medic pass strict"];
    assert_plays(
        &edges,
        &[
            ("1 fail go", "strict =error medic =fail Unjudged strict"),
            ("1 fail retry go", "strict =error medic =fail Unjudged medic"),
            (
                "1 pass 1 fail go",
                "strict =error medic =pass strict =error medic =fail Unjudged strict",
            ),
            ("pass fail go", "strict =pass b =fail Failed b"),
        ],
    );
}

#[test]
fn a_limit_spends_nothing_and_is_waited_out_at_the_same_node() {
    assert_plays(
        &["strict pass b", "strict fail c"],
        &[
            ("limit reset pass", "strict =error Waits strict:Continuation =pass b"),
            ("alarm limit", "strict kill =error Waits"),
            ("limit pause go", "strict =error Waits Paused Waits"),
            ("pay reset go", "strict =error Blocked strict:Continuation"),
            ("say-pass limit", "strict =pass b"),
        ],
    );
    assert_plays(
        &["check pass a", "a fail check"],
        &[("0 pay retry go", "check =pass a =error Blocked Blocked")],
    );
    assert_plays(&["agent"], &[("stall", "agent =error wait:30s")]);
}

#[test]
fn a_node_with_a_crew_takes_the_first_who_is_available() {
    assert_plays(
        &["crewed pass crewed"],
        &[
            ("limit pass", "crewed@x =error crewed@y:Continuation =pass crewed@y"),
            ("1 alarm pass", "crewed@x =error wait:30s crewed@y:Continuation =pass crewed@x"),
        ],
    );
    assert_plays(&["a pass orphan"], &[("pass retry go", "a =pass Blocked Blocked")]);
}

#[test]
fn a_cascade_tries_its_members_in_order_until_one_passes() {
    let edges = ["cascade pass check", "check fail cascade", "cascade fail b"];
    let second = |first: &str| format!("cascade1 ={first} cascade2:Takeover");
    assert_plays(
        &edges,
        &[
            ("pass", "cascade1 =pass join=pass check"),
            (
                "fail 1 fail",
                &format!("{} =error cascade3:Takeover =fail join=fail b", second("fail")),
            ),
            ("alarm 1", "cascade1 kill =error cascade2:Takeover"),
            ("stall", &second("error")),
            (
                "fail pass-warm 1 fail",
                &format!(
                    "{} =pass join=pass check =fail cascade2~ =fail cascade3:Takeover",
                    second("fail")
                ),
            ),
            (
                "limit limit limit reset",
                &format!(
                    "{} =error cascade3:Takeover =error Waits cascade1:Continuation",
                    second("error")
                ),
            ),
            (
                "limit fail fail",
                &format!("{} =fail cascade3:Takeover =fail join=fail b", second("error")),
            ),
            (
                "1 1 1 go",
                &format!(
                    "{} =error cascade3:Takeover =error join=error Blocked cascade1",
                    second("error")
                ),
            ),
            ("pause fail go", "cascade1 =fail Paused cascade2:Takeover"),
        ],
    );
    assert_plays(
        &["cascade error b"],
        &[(
            "1 1 1",
            "cascade1 =error cascade2:Takeover =error cascade3:Takeover =error join=error b",
        )],
    );
}

#[test]
fn a_round_robin_takes_the_first_verdict_from_whoever_has_the_turn() {
    assert_plays(
        &["robin pass check", "check fail robin", "robin fail robin"],
        &[
            ("pass-warm 1", "turn robin2 =pass join=pass check =fail robin2~"),
            ("fail-warm", "turn robin2 =fail join=fail robin3"),
            (
                "1 1 pass",
                "turn robin2 =error robin3:Takeover =error robin1:Takeover =pass join=pass check",
            ),
        ],
    );
}

#[test]
fn a_parallel_ensemble_passes_by_its_quorum() {
    let after = |rest: &str| format!("two1 two2 two3 {rest}");
    assert_plays(
        &["two pass b", "two fail two"],
        &[
            ("pass fail pass", &after("=pass =fail =pass join=pass b")),
            ("pass-warm fail-warm 1", &after("=pass =fail =error join=fail two1~ two2 two3")),
            ("limit pass pass", &after("=error =pass =pass join=pass b")),
            ("limit pass fail reset", &after("=error =pass =fail Waits two1:Continuation")),
            ("limit fail fail", &after("=error =fail =fail join=fail two2 two3")),
            ("pay pass fail", &after("=error =pass =fail Blocked")),
            ("block pass pass go", &after("=fail =pass =pass Blocked two1:Continuation")),
            (
                "pass interrupt 1 1 go",
                &after(
                    "=pass kill kill =interrupted =interrupted Interrupted two2:Continuation two3:Continuation",
                ),
            ),
        ],
    );
    assert_plays(
        &["hasty"],
        &[(
            "pass quorum 1 1",
            "hasty1 hasty2 hasty3 =pass kill kill =interrupted =interrupted join=pass Completed",
        )],
    );
}

#[test]
fn with_block_on_the_findings_decide_and_every_member_must_speak() {
    let after = |rest: &str| format!("panel1 panel2 panel3 {rest}");
    assert_plays(
        &["panel"],
        &[
            ("pass fail-note fail", &after("=pass =fail =fail join=pass Completed")),
            ("pass pass-major pass", &after("=pass =pass =pass join=fail Failed")),
            ("pass pass 1", &after("=pass =pass =error join=fail Unjudged")),
        ],
    );
}

#[test]
fn a_run_that_waits_for_its_mutex_has_no_timeout_and_leaves_the_line_on_a_pause() {
    assert_plays(
        &["locked"],
        &[
            ("contended alarm grant 0", "locked =pass Completed"),
            ("contended pause go", "locked =interrupted Paused locked"),
        ],
    );
}

#[test]
fn a_read_only_node_fails_on_any_change_and_an_ensemble_is_judged_whole() {
    assert_plays(
        &["reader"],
        &[("pass", "reader =pass Completed"), ("edit pass", "reader =fail Failed")],
    );
    assert_plays(
        &["two pass commit"],
        &[("pass move-head pass pass", "two1 two2 two3 =pass =pass =pass join=fail Failed")],
    );
}

#[test]
fn gates_and_routers_choose_the_way_and_pass_their_input_on() {
    assert_plays(
        &[
            "check pass gate",
            "gate pass by-output",
            "by-output route:ready a",
            "by-output route:other b",
        ],
        &[
            ("ready", "check =pass gate =pass by-output =pass a"),
            ("0", "check =pass gate =fail Failed"),
        ],
    );
    assert_plays(
        &["router route:ready a", "router route:other b", "router fail c"],
        &[
            ("ready", "router =pass a"),
            ("talk", "router =pass b"),
            ("1", "router =fail c"),
            ("alarm 1", "router kill =fail c"),
            ("limit", "router =error Waits"),
        ],
    );
    assert_plays(
        &["by-type route:fix a", "by-type route:feat b"],
        &[("0", "by-type =pass a =error wait:30s")],
    );
}

#[test]
fn a_rebased_spec_is_checked_again_and_goes_back_if_it_cannot_land() {
    const PASSED: &str = "agent =pass check =pass review =pass commit =pass Completed";
    const ROUND: &str = "edit pass 0 pass committed";
    let after = |more: &str, expected: &str| {
        assert_plays(BACKLOG, &[(&format!("{ROUND} {more}"), &format!("{PASSED} {expected}"))]);
    };
    after("rebased 0", "fold check:Landing =pass fold Completed");
    after("rebased 1", "fold check:Landing =fail back agent");
    after(
        "rebased interrupt 1 go",
        "fold check:Landing kill =interrupted Interrupted fold Completed",
    );
    let rounds = format!("conflict {ROUND} ").repeat(3);
    after(&format!("{rounds}conflict"), &(format!("back {PASSED} ").repeat(3) + "Failed"));
    // A precondition is not checked again, and a check after the commit finds it made.
    assert_plays(
        &["check pass agent", "agent pass commit", "commit pass lint"],
        &[(
            "0 edit pass committed 0 rebased 0",
            "check =pass agent =pass commit =pass lint =pass Completed lint:Landing =pass Completed",
        )],
    );
}

#[test]
fn over_budget_a_spec_goes_forward_but_neither_back_nor_on_after_a_wait() {
    assert_plays(
        BACKLOG,
        &[
            (
                "spent edit pass 0 pass committed",
                "agent =pass check =pass review =pass commit =pass Completed",
            ),
            ("spent pass 1 spent go", "agent =pass check =fail Paused agent"),
            ("limit spent reset", "agent =error Waits Paused"),
        ],
    );
}
