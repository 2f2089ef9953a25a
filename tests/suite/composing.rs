//! Plans, the compiler and autonomous mode.

use flowright::catalog::Catalog;
use flowright::compose::Pattern;
use flowright::workflow::check;
use flowright::workflow::compile::compile;

#[test]
fn every_built_in_pattern_compiles_to_a_sound_workflow() {
    let catalog = Catalog::builtin();
    let mut problems = Vec::new();
    for pattern in Pattern::builtin() {
        let mut compiled = compile(pattern.plan.clone(), catalog);
        compiled.diagnostics.extend(check::check(&compiled.workflow, catalog));
        compiled.diagnostics.extend(check::readiness(&compiled.workflow, catalog, true));
        problems
            .extend(compiled.diagnostics.iter().map(|it| format!("{}: {it}", pattern.plan.name)));
    }
    assert_eq!(problems, [""; 0]);
}
