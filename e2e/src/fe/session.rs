//! One client's connection.

use std::sync::{Arc, Mutex};

use super::model::Model;
use super::wire::{Reply, Session};
use crate::harness::lock;

/// A connection to one frontend, which forwards to the master.
pub struct Connection {
    model: Arc<Mutex<Model>>,
    frontend: u64,
    user: String,
    /// Its last statement has not been answered yet.
    waiting: bool,
}

impl Connection {
    /// Reaches any running frontend, as a Service would.
    pub fn open(model: &Arc<Mutex<Model>>) -> Option<Self> {
        let state = lock(model);
        let running = state
            .members
            .iter()
            .filter(|member| member.is_frontend() && state.is_running(member));
        let frontend = fastrand::choice(running.collect::<Vec<_>>())?.id;
        Some(Self {
            model: Arc::clone(model),
            frontend,
            user: String::new(),
            waiting: false,
        })
    }
}

impl Session for Connection {
    fn password_of(&self, user: &str) -> Option<String> {
        lock(&self.model).settings.users.get(user).cloned()
    }

    fn logged_in(&mut self, user: &str) {
        user.clone_into(&mut self.user);
    }

    fn query(&mut self, statement: &str) -> Reply {
        let mut model = lock(&self.model);
        if !self.waiting {
            *model.received.entry(statement.to_owned()).or_default() += 1;
        }
        self.waiting = (model.settings.slow).is_some_and(|text| statement.contains(text));
        let frontend = model.member(self.frontend);
        if model.settings.hang {
            Reply::Hang
        } else if !frontend.is_some_and(|member| model.is_running(member)) {
            Reply::Close
        } else if self.waiting {
            Reply::Later
        } else {
            model.execute(statement, &self.user, self.frontend)
        }
    }
}
