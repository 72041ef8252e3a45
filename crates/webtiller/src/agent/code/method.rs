//! A step of a CodeAgent: the model writes cells, and they run.

use indexmap::IndexMap;
use serde_json::{Map, Value};

use super::cell::Execution;
use super::conversation::{self, Conversation};
use super::export::Setup;
use super::kernel::{End, Kernel};
use super::notebook::fenced;
use super::{Cell, CellStatus, CellType, CodeSettings, Notebook, blocks};
use crate::agent::prompt::Sections;
use crate::agent::run::{Method, Run};
use crate::control::Clock;
use crate::{AgentRun, AgentStep, ChatRequest, Error, ErrorKind, Message, Result, Role};
use webtiller_core::text::clipped;

const MAX_LISTED_VARIABLES: usize = 100;

pub(super) struct Cells {
    id: String,
    settings: CodeSettings,
    /// Started when it is needed, and again after it has been given up.
    kernel: Option<Kernel>,
    cells: Vec<Cell>,
    conversation: Conversation,
    /// The type and size of each variable.
    variables: IndexMap<String, String>,
    /// What the prelude binds.
    given: Vec<String>,
    validations: usize,
    setup: Setup,
    /// The last answer, if the judge has just rejected it.
    rejected: Option<(String, Error)>,
}

impl Method for Cells {
    async fn opened(&mut self, run: &mut Run, step: &AgentStep) -> Result<()> {
        for action in &step.actions {
            let mut cell = self.next_cell(format!("await navigate({})", action.action["url"]));
            let url = action.action["url"].as_str().unwrap_or_default();
            self.setup.opened.insert(cell.id.clone(), url.to_owned());
            let result = action.result.clone().unwrap_or_default();
            cell.error = result.error.map(|error| error.to_string());
            cell.output = Some(result.message).filter(|message| !message.is_empty());
            self.finish(cell, run).await?;
        }
        Ok(())
    }

    async fn step(
        &mut self,
        run: &mut Run,
        step: &mut AgentStep,
        is_last: bool,
        clock: &mut Clock,
    ) -> Result<()> {
        let (page, images) = clock.timed("reading the page", run.look(step)).await?;
        if self.cells.is_empty() {
            self.setup.url =
                Some(step.url.clone()).filter(|url| url.starts_with("http") && !url.contains("{{"));
        }
        let request = self.request(run, step.number, is_last, &page, images);
        let reply = clock.timed("the model's reply", run.ask(&request, step)).await;
        let text = reply.as_ref().map(|reply| reply.text.clone()).unwrap_or_default();
        let mut outcomes = Vec::new();
        let outcome = async {
            let blocks = blocks::read(&reply?.text)?;
            let mut named = blocks.named;
            for code in blocks.cells {
                let cell = Cell { blocks: std::mem::take(&mut named), ..self.next_cell(code) };
                self.execute(cell, run, step, &mut outcomes).await?;
                if step.ending().is_some() {
                    break;
                }
            }
            Ok(())
        };
        let outcome: Result<()> = outcome.await;
        let mask = run.toolbox.mask();
        let unsaid = outcome.as_ref().err().filter(|error| error.kind() != ErrorKind::Cell);
        outcomes.extend(unsaid.map(|error| format!("FAILED: {error}")));
        self.conversation.add(&mask.redact(&text), mask.redact(&outcomes.join("\n\n")));
        outcome?;
        self.validate(run, step, clock).await
    }
}

impl Cells {
    /// Fails if the interpreter does not start.
    pub async fn new(settings: CodeSettings, run: &Run) -> Result<Self> {
        let mut cells = Self {
            id: format!("{:016x}", u64::from_le_bytes(webtiller_core::sys::random_bytes()?)),
            settings,
            kernel: None,
            cells: Vec::new(),
            conversation: Conversation::default(),
            variables: IndexMap::new(),
            given: Vec::new(),
            validations: 0,
            setup: Setup::default(),
            rejected: None,
        };
        cells.kernel = Some(cells.start(run).await?);
        Ok(cells)
    }

    async fn start(&mut self, run: &Run) -> Result<Kernel> {
        let kernel;
        (kernel, self.given) = Kernel::start(&self.settings, &run.toolbox).await?;
        Ok(kernel)
    }

    fn request(
        &self,
        run: &Run,
        number: usize,
        is_last: bool,
        page: &str,
        images: Vec<String>,
    ) -> ChatRequest {
        let (toolbox, mask) = (&run.toolbox, run.toolbox.mask());
        let schema = toolbox.dispatcher.answer_schema.as_ref();
        let format =
            schema.map(|schema| format!("Give `done` data that fits this JSON Schema: {schema}"));
        let given = toolbox.given() + &format.unwrap_or_default();
        let opening = Sections::default().add("task", &run.task).add("given", &mask.redact(&given));
        let most = run.agent.max_steps;
        let mut notes = vec![format!("This is step {number} of at most {most}.")];
        if is_last
            || number + 1 == most
            || (run.failures() > 0 && run.failures() + 1 == self.settings.max_failures)
        {
            let when = if is_last { "now" } else { "unless the next cell is sure to work" };
            notes.push(format!("The run is about to end. Call `done` {when}, and report honestly what was and was not done."));
        }
        notes.extend(
            (!self.variables.is_empty()).then(|| format!("Variables: {}", self.listed_variables())),
        );
        let state = Sections::default()
            .add("files", &mask.redact(&toolbox.files().listing().join("\n")))
            .add("page", page)
            .add("notes", &mask.redact(&notes.join("\n")));
        let system =
            Message::new(Role::System, mask.redact(&conversation::system(toolbox, &self.settings)));
        let turns = self.conversation.messages(opening, state, images);
        ChatRequest::new([system].into_iter().chain(turns), None)
    }

    fn listed_variables(&self) -> String {
        let listed = self.variables.iter().take(MAX_LISTED_VARIABLES);
        let listed = listed.map(|(name, kind)| format!("{} ({kind})", clipped(name, 60)));
        listed.collect::<Vec<_>>().join(", ")
    }

    fn next_cell(&self, source: String) -> Cell {
        let number = self.cells.len() + 1;
        let cell = Cell::new(format!("{}-{number}", self.id), CellType::Code, source);
        Cell { execution_count: Some(number), status: CellStatus::Running, ..cell }
    }

    /// Adds what the model is to be told of it to `outcomes`.
    async fn execute(
        &mut self,
        mut cell: Cell,
        run: &mut Run,
        step: &mut AgentStep,
        outcomes: &mut Vec<String>,
    ) -> Result<()> {
        let mut kernel = match self.kernel.take() {
            Some(kernel) => kernel,
            None => self.start(run).await?,
        };
        let secrets = run.toolbox.session().output_mask();
        cell.blocks.values_mut().chain([&mut cell.source]).for_each(|text| secrets.apply(text));
        run.agent.supervisor.cell_changed(&cell).await?;
        let first_call = step.actions.len();
        let mut execution = Execution {
            run,
            step,
            settings: &self.settings,
            output: String::new(),
            fatal: None,
            is_past_done: false,
            selectors: Vec::new(),
        };
        let mut end = Ok(End::default());
        for code in [cell.assignments(), cell.source.clone()].iter().filter(|code| !code.is_empty())
        {
            if end.as_ref().is_ok_and(|end| end.error.is_none()) {
                end = Box::pin(execution.of(code, &mut kernel)).await;
            }
        }
        let Execution { output, fatal, selectors, .. } = execution;
        cell.selectors = selectors.into_iter().collect();
        let error = match end {
            Ok(mut end) => {
                end.variables.retain(|name, kind| self.is_own(name, kind));
                (self.kernel, self.variables) = (Some(kernel), end.variables);
                end.error
            }
            Err(cause) => {
                let lost = self.listed_variables();
                let colon = if lost.is_empty() { "" } else { ": " };
                self.variables.clear();
                Some(format!(
                    "{cause}\nThe interpreter was restarted, and all variables and imports are lost{colon}{lost}. The browser and the files are as the cell left them."
                ))
            }
        };
        // The cell may have typed a secret that was not known before it.
        let secrets = run.toolbox.session().output_mask();
        cell.output = Some(secrets.redact(&output)).filter(|output| !output.is_empty());
        cell.error = error.map(|error| clipped(&secrets.redact(&error), 100_000));
        let number = self.cells.len() + 1;
        let calls = &step.actions[first_call.min(step.actions.len())..];
        let printed = cell.output.as_deref().unwrap_or_default();
        outcomes.push(conversation::outcome(number, calls, printed, cell.error.as_deref()));
        let failure = cell.error.as_deref().map(|error| {
            let is_cause = |line: &&str| !line.starts_with(' ') && !line.starts_with("Traceback");
            let cause = error.lines().filter(is_cause).collect::<Vec<_>>().join(" ");
            Error::new(ErrorKind::Cell, format!("cell {number} failed: {}", clipped(&cause, 1000)))
        });
        if failure.is_some() {
            // A cell that fails after `done` has not ended the run.
            step.actions
                .retain(|action| action.result.as_ref().is_none_or(|result| result.done.is_none()));
        }
        self.finish(cell, run).await?;
        fatal.or(failure).map_or(Ok(()), Err)
    }

    /// Whether a name holds a value of the cells' own, and not what the prelude gave it.
    fn is_own(&self, name: &str, kind: &str) -> bool {
        let is_data = kind.contains(" of ") || ["int", "float", "bool", "NoneType"].contains(&kind);
        kind != "module" && (is_data || !self.given.iter().any(|given| given == name))
    }

    async fn finish(&mut self, mut cell: Cell, run: &Run) -> Result<()> {
        cell.status = if cell.error.is_some() { CellStatus::Error } else { CellStatus::Success };
        let page = run.agent.control.unless_stopped(run.toolbox.session().observe()).await;
        cell.browser_state = Some(match page {
            Ok(page) => format!("URL: {}\nTitle: {}\n\n{}", page.url, page.title, page.text),
            Err(error) => format!("The page cannot be read: {error}"),
        });
        self.cells.push(cell.clone());
        run.agent.supervisor.cell_changed(&cell).await
    }

    async fn validate(
        &mut self,
        run: &mut Run,
        step: &mut AgentStep,
        clock: &mut Clock,
    ) -> Result<()> {
        let claim = step.ending().filter(|ending| ending.done == Some(true));
        let answer = claim.map(|claim| claim.answer().to_owned());
        let earlier = self.rejected.take();
        let Some(answer) = answer else { return Ok(()) };
        self.rejected = if self.validations >= self.settings.max_validations {
            // With no validation left, a claim stands unless it is the rejected one, and no more was done.
            earlier.filter(|(rejected, _)| step.actions.len() == 1 && *rejected == answer)
        } else {
            self.validations += 1;
            let transcript = self.conversation.transcript();
            let verdict = async {
                run.look_again().await;
                run.check_claim(step, &transcript).await
            };
            clock.untimed(verdict).await.err().map(|error| (answer, error))
        };
        let Some((_, error)) = &self.rejected else { return Ok(()) };
        self.conversation.amend(&run.toolbox.mask().redact(&format!("FAILED: {error}")));
        Err(error.clone())
    }

    /// Small variables come first, so that one too large to hand over costs no other.
    async fn namespace(&mut self, warnings: &mut Vec<Error>) -> Map<String, Value> {
        let mut namespace = Map::new();
        let Some(kernel) = &mut self.kernel else { return namespace };
        let size = |kind: &str| kind.rsplit(' ').next().and_then(|count| count.parse::<u64>().ok());
        let mut names: Vec<_> =
            self.variables.iter().map(|(name, kind)| (size(kind), name)).collect();
        names.sort();
        for (_, name) in names {
            match kernel.variable(name).await {
                Ok(value) => drop(namespace.insert(name.clone(), value)),
                Err(error) => warnings.push(error),
            }
        }
        namespace
    }

    pub async fn into_notebook(
        mut self,
        mut run: AgentRun,
        session: &crate::Session,
        given: Setup,
    ) -> Notebook {
        let mut namespace = self.namespace(&mut run.warnings).await;
        let mut setup = Setup { url: self.setup.url, opened: self.setup.opened, ..given };
        setup.carry_over(&self.settings);
        let guard = session.guard();
        for value in namespace.values_mut() {
            guard.show_variables(value);
            guard.output_mask().apply(value);
        }
        let heading = if run.success { "Result" } else { "Not finished" };
        let source = fenced(heading, &run.answer);
        let mut last = Cell::new(format!("{}-end", self.id), CellType::Markdown, source);
        last.browser_state = self.cells.last().and_then(|cell| cell.browser_state.clone());
        self.cells.push(last);
        Notebook { id: self.id, cells: self.cells, namespace, setup, run }
    }
}
