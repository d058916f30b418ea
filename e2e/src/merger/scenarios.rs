//! Stories to play under faults.
//!
//! A model follows the user's actions and lists, for each primary, the data that would have been
//! right after each. Every version of a primary must be one of those, and never an earlier one than
//! it has already had: anything else is a partial, foreign or revived value.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use self::Action::*;
use super::{CONTROLLER, ERROR, FROM, Secret, Secrets, TO, annotation, values};
use crate::chaos::{Play, Scenario, Stage};
use crate::harness::{Launch, Namespace, Watch, name_of};

type Data = BTreeMap<String, String>;
type Text = &'static str;

/// Each has a primary of its own name.
const GROUPS: [Text; 2] = ["red", "blue"];
const TAMPERED: &str = "tampered";

#[derive(Clone, Copy)]
enum Action {
    /// Creates or changes a source: its name, group and value.
    Put(Text, Text, Text),
    Delete(Text),
    /// Gives a source a value that does not parse.
    Break(Text),
    /// Says whether the source in the other namespace may feed `red`.
    Share(bool),
    /// Overwrites a merged value.
    Tamper(Text),
    /// Deletes a primary and creates it again.
    Recreate(Text),
}

const SOURCES: &[Action] = &[
    Put("a", "red", "1"),
    Put("b", "red", "2"),
    Put("c", "blue", "3"),
    Share(false),
];

const MERGE: &[&[Action]] = &[
    &[Put("d", "red", "4")],
    &[Put("a", "red", "5"), Put("b", "red", "6")],
    &[Tamper("red")],
    &[Break("b")],
    &[Put("b", "red", "7")],
    &[Recreate("blue")],
];

const REVOKE: &[&[Action]] = &[
    &[Share(true)],
    &[Share(false)],
    &[Delete("a"), Put("a", "red", "4")],
    // A rotation: at no moment may `blue` have neither.
    &[Put("e", "blue", "5"), Delete("c")],
    &[Delete("a"), Delete("b"), Delete("e")],
];

const REGROUP: &[&[Action]] = &[
    &[Put("a", "blue", "1")],
    &[Put("b", "blue", "4"), Put("c", "red", "5")],
    &[Delete("c"), Put("c", "blue", "6")],
    &[Put("a", "", "7"), Put("b", "red", "4")],
];

pub fn scenarios() -> Vec<Scenario> {
    let scenario = |name, set_up| Scenario {
        name,
        controller: CONTROLLER,
        set_up,
    };
    vec![
        scenario("merge", |stage| Story::start(stage, MERGE)),
        scenario("revoke", |stage| Story::start(stage, REVOKE)),
        scenario("regroup", |stage| Story::start(stage, REGROUP)),
    ]
}

struct Story {
    steps: &'static [&'static [Action]],
    home: Namespace,
    other: Namespace,
    watch: Watch,
    /// Each source's group and value, or no value if it is broken. They sort as they merge.
    sources: BTreeMap<Text, (Text, Option<Text>)>,
    /// For each primary, what it may still hold, oldest first.
    allowed: BTreeMap<Text, Vec<Data>>,
}

impl Story {
    fn start(stage: &Stage, steps: &'static [&'static [Action]]) -> Box<dyn Play> {
        let mut story = Self {
            steps,
            home: stage.ns.clone(),
            other: stage
                .cluster
                .namespace_named(&format!("{}-other", stage.ns.name)),
            watch: stage.ns.watch("Secret"),
            sources: BTreeMap::new(),
            allowed: BTreeMap::new(),
        };
        SOURCES.iter().for_each(|&action| story.perform(action));
        for group in GROUPS {
            primary(group).apply(&story.home);
            story
                .allowed
                .insert(group, Vec::from_iter(story.right(group)));
        }
        Box::new(story)
    }

    fn perform(&mut self, action: Action) {
        match action {
            Put(name, group, value) => {
                source(name, group, value).apply(&self.home);
                self.sources.insert(name, (group, Some(value)));
            }
            Delete(name) => {
                self.home.delete("Secret", name);
                self.sources.remove(name);
            }
            Break(name) => {
                let broken = Secret::plain(name)
                    .with("all.json", "{")
                    .with("all.txt", "half");
                self.home.patch("Secret", name, broken.0);
                self.sources.get_mut(name).unwrap().1 = None;
            }
            Share(shared) => {
                let to = if shared { &self.home.name } else { "" };
                source("z", "red", "9")
                    .annotated(TO, to)
                    .annotated("kmerge.io/order", "1")
                    .apply(&self.other);
                self.sources
                    .insert("z", (if shared { "red" } else { "" }, Some("9")));
            }
            Tamper(group) => self.home.set(group, "all.txt", TAMPERED),
            Recreate(group) => {
                self.home.delete("Secret", group);
                primary(group).apply(&self.home);
            }
        }
    }

    /// What the group's primary should hold now, unless a source is broken.
    fn right(&self, group: &str) -> Option<Data> {
        let members = self.sources.iter().filter(|(_, (of, _))| *of == group);
        let members: Vec<_> = members
            .map(|(name, (_, value))| Some((*name, (*value)?)))
            .collect::<Option<_>>()?;
        let object: BTreeMap<_, _> = members.iter().copied().collect();
        let mut data = values(&primary(group).0);
        data.insert("all.json".into(), json!(object).to_string());
        if !members.is_empty() {
            data.insert(
                "all.txt".into(),
                members.iter().map(|(_, value)| *value).collect(),
            );
        }
        Some(data)
    }
}

fn source(name: &str, group: &str, value: &str) -> Secret {
    Secret::source(name, group)
        .with("all.json", json!({name: value}).to_string())
        .with("all.txt", value)
}

/// `all.json` is declared, `all.txt` is added by the controller, and `own` is the user's.
fn primary(group: &str) -> Secret {
    Secret::primary(group, group)
        .annotated("kmerge.io/type", "auto")
        .annotated("kmerge.io/types", "all.txt=text")
        .annotated("kmerge.io/keys", "all")
        .annotated(FROM, "*")
        .with("all.json", "")
        .with("own", "mine")
}

impl Play for Story {
    fn launch<'a>(&self, launch: Launch<'a>) -> Launch<'a> {
        launch.watching(&self.other)
    }

    fn steps(&self) -> usize {
        self.steps.len()
    }

    fn act(&mut self, step: usize) {
        for &action in self.steps[step] {
            self.perform(action);
            for group in GROUPS {
                let right = self.right(group);
                self.allowed.get_mut(group).unwrap().extend(right);
            }
        }
    }

    fn settled(&mut self, _step: usize) -> Result<(), String> {
        GROUPS.into_iter().try_for_each(|group| {
            let primary = self
                .home
                .try_get("Secret", group)
                .map_err(|error| error.message)?;
            let (data, error) = (values(&primary), annotation(&primary, ERROR));
            let is_right = Some(&data) == self.allowed[group].last()
                && error.is_none() == self.right(group).is_some();
            is_right
                .then_some(())
                .ok_or(format!("{group} has {data:?} and the error {error:?}"))
        })
    }

    fn check(&mut self) -> Result<(), String> {
        for change in self.watch.drain() {
            let (name, data) = (name_of(&change.object), values(&change.object));
            let is_users = data == values(&primary(name).0)
                || data.get("all.txt").is_some_and(|text| text == TAMPERED);
            if let Some(allowed) = self.allowed.get_mut(name).filter(|_| !is_users) {
                let place = allowed.iter().position(|right| *right == data);
                let place = place
                    .ok_or_else(|| format!("{name} held {data:?}, which is none of {allowed:?}"))?;
                allowed.drain(..place);
            }
        }
        Ok(())
    }

    fn outcome(&mut self) -> Value {
        let state = |group| {
            let primary = self.home.get("Secret", group);
            json!({"data": values(&primary), "annotations": primary["metadata"]["annotations"]})
        };
        json!(GROUPS.map(state))
    }
}
