//! Vertex AI's tokens. Credentials come only from the named file, never from a metadata server.

use gcp_auth::{CustomServiceAccount, TokenProvider};

use crate::{Error, ErrorKind, Result, http, variable};

const CREDENTIALS: &str = "GOOGLE_APPLICATION_CREDENTIALS";
const SCOPE: &str = "https://www.googleapis.com/auth/cloud-platform";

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
            Error::new(
                ErrorKind::BadKey,
                format!("{path} is not a service account's key ({error}); correct {CREDENTIALS}"),
            )
        })?;
        let project = variable("GOOGLE_CLOUD_PROJECT").or(account.project_id().map(str::to_owned));
        let project = project.ok_or_else(|| {
            Error::new(ErrorKind::MissingKey, "Vertex AI has no project; set GOOGLE_CLOUD_PROJECT")
        })?;
        Ok(Some(Self {
            account,
            project,
            location: variable("GOOGLE_CLOUD_LOCATION").unwrap_or("global".to_owned()),
        }))
    }

    pub fn base(&self) -> String {
        match self.location.as_str() {
            "global" => "https://aiplatform.googleapis.com/v1beta1".to_owned(),
            region if region.contains('-') => {
                format!("https://{region}-aiplatform.googleapis.com/v1beta1")
            }
            several => format!("https://aiplatform.{several}.rep.googleapis.com/v1beta1"),
        }
    }

    pub fn scope(&self) -> String {
        format!("/projects/{}/locations/{}", self.project, self.location)
    }

    /// A copy of the endpoint with a token, which is renewed when it is about to expire.
    pub async fn authorized(&self, endpoint: &http::Endpoint) -> Result<http::Endpoint> {
        let refused = |cause: String| {
            Error::new(
                ErrorKind::BadKey,
                format!("Google gave no token for Vertex AI ({cause}); check {CREDENTIALS}"),
            )
        };
        let token = tokio::time::timeout(endpoint.timeout, self.account.token(&[SCOPE])).await;
        let token = token
            .map_err(|error| refused(error.to_string()))?
            .map_err(|error| refused(http::root_cause(&error)))?;
        let mut endpoint = endpoint.clone();
        endpoint.authorize("authorization", token.as_str(), CREDENTIALS)?;
        Ok(endpoint)
    }
}
