//! Vertex AI's tokens. Credentials come only from the named file, never from a metadata server.

use gcp_auth::{CustomServiceAccount, TokenProvider};

use crate::{Error, ErrorKind, Result, http, missing_key, variable};

const CREDENTIALS: &str = "GOOGLE_APPLICATION_CREDENTIALS";
const SCOPE: &str = "https://www.googleapis.com/auth/cloud-platform";

fn invalid_key(message: String) -> Error {
    Error::new(ErrorKind::InvalidApiKey, message)
}

pub(super) struct ServiceAccount {
    account: CustomServiceAccount,
    project: String,
    location: String,
}

impl ServiceAccount {
    pub fn from_environment() -> Result<Option<Self>> {
        let Some(path) = variable(CREDENTIALS) else { return Ok(None) };
        http::install_tls();
        let account = CustomServiceAccount::from_file(&path).map_err(|error| {
            invalid_key(format!(
                "{path} is not a service account's key ({error}); correct {CREDENTIALS}"
            ))
        })?;
        let project = variable("GOOGLE_CLOUD_PROJECT")
            .or(account.project_id().map(str::to_owned))
            .ok_or_else(|| missing_key("Vertex AI has no project; set GOOGLE_CLOUD_PROJECT"))?;
        let location = variable("GOOGLE_CLOUD_LOCATION").unwrap_or("global".to_owned());
        Ok(Some(Self { account, project, location }))
    }

    pub fn origin(&self) -> String {
        match self.location.as_str() {
            "global" => "https://aiplatform.googleapis.com".to_owned(),
            region if region.contains('-') => {
                format!("https://{region}-aiplatform.googleapis.com")
            }
            several => format!("https://aiplatform.{several}.rep.googleapis.com"),
        }
    }

    pub fn scope(&self) -> String {
        format!("/projects/{}/locations/{}", self.project, self.location)
    }

    /// A copy of the endpoint with a token, which is renewed when it is about to expire.
    pub async fn authorized(
        &self,
        endpoint: &http::Endpoint,
        deadline: http::Deadline,
    ) -> Result<http::Endpoint> {
        let refused = |cause: String| {
            invalid_key(format!(
                "Google gave no token for Vertex AI ({cause}); check {CREDENTIALS}"
            ))
        };
        let token = tokio::time::timeout_at(deadline.at, self.account.token(&[SCOPE])).await;
        let token = token
            .map_err(|_| {
                Error::new(
                    ErrorKind::Timeout,
                    "Google gave no token for Vertex AI in time; try again",
                )
            })?
            .map_err(|error| refused(http::root_cause(&error)))?;
        let mut endpoint = endpoint.clone();
        endpoint.authorize("authorization", token.as_str(), CREDENTIALS)?;
        Ok(endpoint)
    }
}
