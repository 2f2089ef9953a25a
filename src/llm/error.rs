//! Why a model gave no usable answer, in words that say what to do.

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum LlmError {
    #[error(
        "the model cannot be reached ({0}); check that it is running and that its address is right"
    )]
    Unreachable(String),
    #[error("the model's provider refused the API key: {0}")]
    Unauthorized(String),
    #[error("the provider does not know this model or address; check both in the settings: {0}")]
    UnknownModel(String),
    #[error("the model's quota is spent; add credit or wait until it is renewed: {0}")]
    QuotaSpent(String),
    #[error(
        "you have used your day's share of the model; wait, or ask an admin to raise \
         `quotas.model_tokens_per_day`"
    )]
    UserQuotaSpent,
    #[error("the model's provider is limiting our requests; try again shortly: {0}")]
    RateLimited(String),
    #[error("the model's provider is failing or overloaded; try again shortly: {0}")]
    Unavailable(String),
    #[error(
        "the request does not fit the model's context; shorten it or raise the context size: {0}"
    )]
    ContextTooSmall(String),
    #[error("the model's provider rejected the request: {0}")]
    Rejected(String),
    #[error("the model declined to answer: {0}")]
    Refused(String),
    #[error("the model's answer was cut off at its length limit; ask for less at once")]
    CutOff,
    #[error("the model's answer could not be understood: {0}")]
    Unusable(String),
    #[error("the model took more than {0} s; try again, or raise FLOWRIGHT_MODEL_TIMEOUT_S")]
    Timeout(u64),
}

impl LlmError {
    /// Whether the service is at fault, so that the same request may well work later.
    pub fn is_outage(&self) -> bool {
        !matches!(
            self,
            Self::ContextTooSmall(_) | Self::Refused(_) | Self::CutOff | Self::Unusable(_)
        )
    }
}
