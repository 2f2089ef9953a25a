//! The guard rails of composing. `flowright eval` switches them off, to show what each is worth.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Rails {
    /// The model's answer is held to a schema, and a small model's work is cut into stages.
    pub schema: bool,
    /// Mistakes go back to the model.
    pub repair: bool,
    pub checker: bool,
    /// The values that the user gave must be used, and none made up.
    pub grounding: bool,
    pub trial: bool,
    /// A small model must write the same program twice.
    pub agreement: bool,
    /// Learned patterns and past mistakes go into the prompt.
    pub memory: bool,
}

impl Default for Rails {
    fn default() -> Self {
        Self {
            schema: true,
            repair: true,
            checker: true,
            grounding: true,
            trial: true,
            agreement: true,
            memory: true,
        }
    }
}
