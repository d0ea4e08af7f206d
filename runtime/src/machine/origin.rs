//! The place in the program that an error or a message came from.

use serde::{Deserialize, Serialize};

use super::Machine;
use crate::image::{Image, Location, SiteIndex};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) enum Origin {
    /// In the build that is running. A scan notes this, since it allocates nothing.
    Site(SiteIndex),
    /// In words, which hold in every build.
    Settled(Option<Box<Location>>),
}

impl Origin {
    pub fn location(&self, image: &Image) -> Option<Location> {
        match self {
            Self::Site(site) => image.locations(*site).next(),
            Self::Settled(location) => location.as_deref().cloned(),
        }
    }
}

impl Machine {
    /// Each build numbers its sites in its own way, so this comes before a switch to another.
    pub fn settle_origins(&mut self) {
        let state = &mut self.state;
        for origin in state.errors.origins().chain(state.messages.origins()) {
            if let Origin::Site(_) = origin {
                *origin = Origin::Settled(origin.location(&self.image).map(Box::new));
            }
        }
    }
}
