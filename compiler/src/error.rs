//! Why a compilation failed.

use serde::{Deserialize, Serialize};

use crate::refusal::Refusal;

/// Why there is no product.
#[derive(Debug, thiserror::Error, Serialize, Deserialize)]
pub enum Error {
    /// The IR is valid, but has no safe treatment.
    #[error(transparent)]
    Refused(Box<Refusal>),
    /// Anything else, as a message for the user.
    #[error("{0}")]
    Failed(String),
}

impl From<anyhow::Error> for Error {
    fn from(error: anyhow::Error) -> Self {
        error.downcast().map_or_else(
            |other| Self::Failed(format!("{other:#}")),
            |refusal| Self::Refused(Box::new(refusal)),
        )
    }
}
