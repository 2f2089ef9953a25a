//! A connection that a test can break.

use crate::support::eventually;
use std::net::SocketAddr;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::{JoinHandle, JoinSet};

/// Stands between the daemon and a stand-in, or a real server that others still use.
pub struct Cable {
    /// The server's address, by way of the cable.
    pub url: String,
    ends: (SocketAddr, SocketAddr),
    carrying: JoinHandle<()>,
}

impl Cable {
    pub async fn to(server: &str) -> Self {
        let mut url = url::Url::parse(server).unwrap();
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let ends = (listener.local_addr().unwrap(), url.socket_addrs(|| None).unwrap()[0]);
        url.set_host(Some("127.0.0.1")).unwrap();
        url.set_port(Some(ends.0.port())).unwrap();
        Self { url: url.into(), ends, carrying: tokio::spawn(carry(listener, ends.1)) }
    }

    /// Breaks every connection and refuses new ones, as a server that stops does.
    pub async fn cut(&mut self) {
        self.carrying.abort();
        (&mut self.carrying).await.unwrap_err();
    }

    pub async fn mend(&mut self) {
        let listener = eventually("the port", async || TcpListener::bind(self.ends.0).await.ok());
        self.carrying = tokio::spawn(carry(listener.await, self.ends.1));
    }
}

async fn carry(listener: TcpListener, server: SocketAddr) {
    let mut connections = JoinSet::new();
    while let Ok((mut near, _)) = listener.accept().await {
        connections.spawn(async move {
            let mut far = TcpStream::connect(server).await?;
            near.set_nodelay(true).and(far.set_nodelay(true))?;
            tokio::io::copy_bidirectional(&mut near, &mut far).await
        });
    }
}
