//! The database, its backups and the disk.

use super::{Finding, Status};
use crate::daemon::MIGRATIONS;
use crate::data::{self, Condition};
use crate::home::Home;

const DATABASE: &str = "database";
const BACKUP: &str = "backup";

pub fn examine(home: &Home) -> Vec<Finding> {
    let found = data::examine(home, MIGRATIONS);
    let mut findings = vec![match found.database {
        Condition::Absent => Status::Ok.of(DATABASE, "nothing is stored yet"),
        Condition::Sound => Status::Ok.of(DATABASE, "it checks clean"),
        Condition::TooNew => Status::Fault
            .of(DATABASE, "a newer Canopy wrote it; use that one, or run `canopy update`"),
        Condition::Damaged(detail) => Status::Fault
            .of(DATABASE, format!("it is damaged ({detail}); run `canopy doctor --restore`")),
        Condition::Unreadable(why) => {
            Status::Fault.of(DATABASE, format!("it cannot be checked ({why}); mend that first"))
        }
    }];
    if found.disk_is_full {
        let fix = format!(
            "the disk is full; free some room for {} (`canopy clean` may help)",
            home.path().display()
        );
        findings.retain(|finding| finding.status != Status::Ok);
        findings.push(Status::Fault.of(DATABASE, fix));
    }
    if found.backups.is_empty() {
        findings.push(Status::Ok.of(BACKUP, "none yet; the daemon makes one each day"));
    }
    findings.extend(found.backups.into_iter().filter_map(|(backup, condition)| {
        let file = backup.path.display();
        Some(match condition {
            Condition::Absent => return None,
            Condition::Sound => {
                Status::Ok.of(BACKUP, format!("{file}, of {}", data::moment(backup.made_at)))
            }
            Condition::TooNew => Status::Ok.of(BACKUP, format!("{file}, for a newer Canopy")),
            Condition::Damaged(why) | Condition::Unreadable(why) => {
                Status::Warning.of(BACKUP, format!("{file} cannot be restored ({why}); remove it"))
            }
        })
    }));
    findings
}
