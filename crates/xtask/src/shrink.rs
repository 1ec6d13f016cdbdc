//! Makes the page's WebAssembly smaller to download than the compiler and Trunk leave it.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use wasm_encoder::{EntityType, ExportKind, ExportSection, ImportSection, Module, NameMap, NameSection, RawSection};
use wasmparser::{Parser, Payload, TypeRef};
use xshell::{Shell, cmd};

const SCRATCH: &str = "target/shrinking.wasm";

/// Leptos links streams for its server functions, and their exports would keep 5 KB of code that nothing calls.
const UNUSED: &str = "intounderlying";

/// The same program, gzipped. `glue` is its JavaScript, which is changed to match.
pub fn program(shell: &Shell, wasm: &[u8], glue: &mut String) -> Result<Vec<u8>> {
    // Sharing subexpressions or similar functions makes the code shorter but less repetitive, and so larger once gzipped.
    let passes = "--skip-pass=local-cse --skip-pass=merge-similar-functions --one-caller-inline-max-function-size=30 --flatten --rereloop -Oz -Oz";
    let wasm = optimize(shell, &with_small_interface(wasm, glue)?, passes)?;
    let wasm = optimize(shell, &named_in_order(wasm)?, "--reorder-functions-by-name")?;
    // Zopfli's gzip is 5% smaller than Trunk's hook makes it.
    let mut packed = Vec::new();
    zopfli::compress(zopfli::Options::default(), zopfli::Format::Gzip, wasm.as_slice(), &mut packed)?;
    Ok(packed)
}

fn optimize(shell: &Shell, wasm: &[u8], passes: &str) -> Result<Vec<u8>> {
    shell.write_file(SCRATCH, wasm)?;
    let facts =
        ["--enable-bulk-memory", "--enable-nontrapping-float-to-int", "--zero-filled-memory", "--low-memory-unused"];
    cmd!(shell, "wasm-opt {SCRATCH} --output {SCRATCH} {facts...}").args(passes.split(' ')).quiet().run()?;
    Ok(shell.read_binary_file(SCRATCH)?)
}

/// Drops the unused exports, and shortens the names of the imports.
fn with_small_interface(wasm: &[u8], glue: &mut String) -> Result<Vec<u8>> {
    let mut module = Module::new();
    for payload in Parser::new(0).parse_all(wasm) {
        match payload? {
            Payload::ImportSection(imports) => {
                let mut renamed = ImportSection::new();
                for import in imports.into_imports() {
                    let import = import?;
                    renamed.import(import.module, &shorten(import.name, glue)?, EntityType::try_from(import.ty)?);
                }
                module.section(&renamed);
            }
            Payload::ExportSection(exports) => {
                let mut kept = ExportSection::new();
                for export in exports {
                    let export = export?;
                    if !export.name.contains(UNUSED) {
                        kept.export(export.name, ExportKind::from(export.kind), export.index);
                    }
                }
                module.section(&kept);
            }
            other => other
                .as_section()
                .into_iter()
                .for_each(|(id, range)| _ = module.section(&RawSection { id, data: &wasm[range] })),
        }
    }
    Ok(module.finish())
}

/// An import's name ends in a hash of what it does. Some of that stays, so that the glue of another release, which a
/// cache may still hold, fails to link instead of calling the wrong function.
fn shorten(name: &str, glue: &mut String) -> Result<String> {
    if !name.starts_with("__wbg_") {
        return Ok(name.into());
    }
    let short = format!("w{}", &name[name.len() - 6..]);
    ensure!(!glue.contains(&short), "two imports would both be called {short}; keep more of the hash");
    *glue = glue.replace(name, &short);
    Ok(short)
}

/// Names each function after its place in [`similar_together`], since wasm-opt can sort them by name.
fn named_in_order(mut wasm: Vec<u8>) -> Result<Vec<u8>> {
    let (mut imported, mut bodies) = (0, Vec::new());
    for payload in Parser::new(0).parse_all(&wasm) {
        match payload? {
            Payload::ImportSection(imports) => {
                imported = imports.into_imports().flatten().filter(|it| matches!(it.ty, TypeRef::Func(_))).count();
            }
            Payload::CodeSectionEntry(body) => bodies.push(body.as_bytes()),
            _ => {}
        }
    }
    let mut names = NameMap::new();
    for (index, place) in similar_together(&bodies).into_iter().enumerate() {
        names.append(u32::try_from(imported + index)?, &format!("f{place:06}"));
    }
    let mut section = NameSection::new();
    section.functions(&names);
    wasm_encoder::Section::append_to(&section, &mut wasm);
    Ok(wasm)
}

/// A place for each function. Gzip finds repeats only within 32 KB, so the next function is always the one that shares
/// the most rare runs of bytes with those just before it. This saves about 16 KB.
fn similar_together(bodies: &[&[u8]]) -> Vec<usize> {
    const RUN: usize = 6;
    /// After a function of this many bytes, those before it count half.
    const HALF_LIFE: f32 = 10_000.0;
    /// A run that more functions than this have is never far away.
    const COMMON: usize = 200;

    let mut holders = HashMap::<&[u8], Vec<usize>>::new();
    let mut runs = vec![Vec::new(); bodies.len()];
    for (index, body) in bodies.iter().enumerate() {
        for run in body.windows(RUN) {
            let holders = holders.entry(run).or_default();
            if holders.last() != Some(&index) {
                holders.push(index);
                runs[index].push(run);
            }
        }
    }
    let (mut scores, mut places) = (vec![0_f32; bodies.len()], vec![0; bodies.len()]);
    let mut left: Vec<usize> = (0..bodies.len()).collect();
    while let Some(best) = (0..left.len()).max_by(|a, b| scores[left[*a]].total_cmp(&scores[left[*b]])) {
        let next = left.swap_remove(best);
        places[next] = bodies.len() - left.len();
        let fading = HALF_LIFE / (HALF_LIFE + bodies[next].len() as f32);
        scores.iter_mut().for_each(|score| *score *= fading);
        for sharers in runs[next].iter().map(|run| &holders[run]).filter(|sharers| sharers.len() <= COMMON) {
            for &other in sharers {
                scores[other] += 1.0 / sharers.len() as f32 / (runs[other].len() as f32).sqrt();
            }
        }
    }
    places
}
